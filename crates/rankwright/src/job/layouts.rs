use std::collections::BTreeMap;

use super::PrepareError;
use crate::alloc::Layout;
use crate::policy::Product;

/// The built-in layout that a product names, for its number of devices.
///
/// # Errors
///
/// If there is none.
pub fn layout_of(product: &Product) -> Result<Layout, PrepareError> {
    let (name, device_count) = (product.layout(), product.device_count());
    Layout::builtin(name)
        .filter(|layout| layout.device_count() == device_count)
        .or_else(|| Layout::builtin(&format!("{name}/{device_count}")))
        .ok_or_else(|| PrepareError::UnknownLayout {
            product: product.id().to_owned(),
            layout: name.to_owned(),
            device_count,
        })
}

/// Layouts already built, since thousands of nodes share a few.
#[derive(Default)]
pub(super) struct Layouts(BTreeMap<String, Layout>);

impl Layouts {
    pub(super) fn of_product(&mut self, product: &Product) -> Result<Layout, PrepareError> {
        self.get_or_build(product.id().to_owned(), || layout_of(product))
    }

    pub(super) fn flat(&mut self, device_count: usize) -> Result<Layout, PrepareError> {
        self.get_or_build(format!("flat/{device_count}"), || {
            Ok(Layout::flat(device_count)?)
        })
    }

    fn get_or_build(
        &mut self,
        key: String,
        build: impl FnOnce() -> Result<Layout, PrepareError>,
    ) -> Result<Layout, PrepareError> {
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), build()?);
        }
        Ok(self.0[&key].clone())
    }
}
