use rankwright_diagnostic::{Rule, Severity::Error};

/// A product file cannot be read.
pub static INVALID_PRODUCT_FILE: Rule = Rule::new("invalid-product-file", Error, "A product file cannot be read")
    .with_harm("A misspelt key would otherwise leave a product without the rule that it was meant to have.")
    .with_examples(
        "version = 1\n[[product]]\nid = \"half\"\nfamily = \"a2\"\ndevice = 4\nlayout = \"chip4-node4\"",
        "version = 1\n[[product]]\nid = \"half\"\nfamily = \"a2\"\ndevices = 4\nlayout = \"chip4-node4\"",
    )
    .with_source("rankwright's product file format");
