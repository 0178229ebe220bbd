//! The options that name a product.

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rankwright::policy::{Catalog, Product};

use crate::input;

/// `--product` and `--product-file`.
#[derive(Debug, clap::Args)]
pub(crate) struct ProductArgs {
    /// The kind of server: an id such as atlas-800t-a2, the vendor's name, or 910, a2 or a3
    #[arg(long, value_name = "PRODUCT")]
    product: Option<String>,
    #[command(flatten)]
    catalog: CatalogArgs,
}

impl ProductArgs {
    /// The built-in products and those of `--product-file`, and among them the one named, if any.
    pub(crate) fn resolve(&self) -> Result<(&Catalog, Option<Product>)> {
        let catalog = self.catalog.load()?;
        let product = self
            .product
            .as_deref()
            .map(|name| catalog.find(name).cloned())
            .transpose()?;
        Ok((catalog, product))
    }

    /// The product named, for a command that needs one.
    pub(crate) fn require(&self) -> Result<Product> {
        let (_, product) = self.resolve()?;
        product.context("no product is named; add --product, such as `--product atlas-800t-a2`")
    }
}

/// `--product-file` alone.
#[derive(Debug, clap::Args)]
pub(crate) struct CatalogArgs {
    /// A TOML file of further products; may be repeated
    #[arg(long, value_name = "FILE")]
    product_file: Vec<PathBuf>,
    /// A pipe can be read only once.
    #[arg(skip)]
    loaded: OnceCell<Catalog>,
}

impl CatalogArgs {
    /// The built-in products and those of the files.
    pub(crate) fn load(&self) -> Result<&Catalog> {
        if let Some(catalog) = self.loaded.get() {
            return Ok(catalog);
        }
        let mut catalog = Catalog::builtin();
        for path in &self.product_file {
            catalog.extend(input::load(path, Catalog::parse)?);
        }
        Ok(self.loaded.get_or_init(|| catalog))
    }
}
