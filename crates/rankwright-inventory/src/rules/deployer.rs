//! What the deployer's preprocessor drops or fails on.

use rankwright_diagnostic::{Rule, Severity};

const PREPROCESSOR: &str = "Ascend Deployer 26.0.0, which rewrites inventory_file for Ansible";

/// The deployer drops a section without a word.
pub static DROPPED_SECTION: Rule = Rule::new(
    "deployer-dropped-section",
    Severity::Error,
    "The deployer drops a section without a word",
)
.with_harm(
    "It keeps only [hccn], [hccn:vars], [all:vars], [master], [worker], [npu_node], [apply] and \
     [other_build_image]. Nodes and settings in any other section are never deployed, and its \
     check passes. A section with no bearing on the network is a warning, and a group that only \
     names a product is left alone.",
)
.with_examples(
    "[hccn:children]\nrack1\n[rack1]\n192.0.2.11",
    "[hccn]\n192.0.2.11",
)
.with_source(PREPROCESSOR);

/// The file has neither `[worker]` nor `[master]`.
pub static NO_WORKER_SECTION: Rule = Rule::new(
    "deployer-no-worker-section",
    Severity::Note,
    "The file has neither [worker] nor [master]",
)
.with_harm(
    "The deployer refuses such a file. It is only a note because the vendor's examples are \
     fragments like this, to be pasted into the file that the deployer ships.",
)
.with_examples("[hccn]\n192.0.2.11", "[hccn]\n192.0.2.11\n[worker]")
.with_source(PREPROCESSOR);

/// There is text before the first section.
pub static TEXT_BEFORE_SECTION: Rule = Rule::new(
    "deployer-text-before-section",
    Severity::Error,
    "There is text before the first section",
)
.with_harm("The deployer crashes, although Ansible would take it for ungrouped hosts.")
.with_examples("cluster\n[hccn]", "# cluster\n[hccn]")
.with_source(PREPROCESSOR);

/// A section comes twice.
pub static REPEATED_SECTION: Rule = Rule::new(
    "deployer-repeated-section",
    Severity::Error,
    "A section comes twice",
)
.with_harm("The deployer crashes, although Ansible would join the two.")
.with_examples(
    "[hccn]\n192.0.2.11\n[hccn]\n192.0.2.12",
    "[hccn]\n192.0.2.11\n192.0.2.12",
)
.with_source(PREPROCESSOR);

/// A host comes twice in a section.
pub static REPEATED_HOST: Rule = Rule::new(
    "deployer-repeated-host",
    Severity::Error,
    "A host comes twice in a section",
)
.with_harm(
    "The deployer crashes. The second line is usually a copy that was meant for another node.",
)
.with_examples(
    "[hccn]\n192.0.2.11\n192.0.2.11",
    "[hccn]\n192.0.2.11\n192.0.2.12",
)
.with_source(PREPROCESSOR);

/// A variable is set twice in a section.
pub static REPEATED_VARIABLE: Rule = Rule::new(
    "deployer-repeated-variable",
    Severity::Error,
    "A variable is set twice in a section",
)
.with_harm("The deployer crashes, although Ansible would take the later value.")
.with_examples(
    "[hccn]\n192.0.2.11\n[hccn:vars]\nnetmask=64\nnetmask=112",
    "[hccn]\n192.0.2.11\n[hccn:vars]\nnetmask=64",
)
.with_source(PREPROCESSOR);

/// A range and another line list the same node.
pub static OVERLAPPING_RANGE: Rule = Rule::new(
    "deployer-overlapping-range",
    Severity::Warning,
    "A range and another line list the same node",
)
.with_harm(
    "Nothing complains. The two are merged, and the later line's values replace those planned \
     on the earlier one.",
)
.with_examples(
    "[hccn]\n192.0.2.11-192.0.2.17 slot=1\n192.0.2.17 slot=2",
    "[hccn]\n192.0.2.11-192.0.2.17 slot=1\n192.0.2.18 slot=2",
)
.with_source(PREPROCESSOR);

/// A tab comes straight after the host.
pub static TAB_AFTER_HOST: Rule = Rule::new(
    "deployer-tab-after-host",
    Severity::Error,
    "A tab comes straight after the host",
)
.with_harm(
    "The deployer cuts the line at its first space or =, and joins the halves with a space. \
     After a tab, that replaces the = of the first variable.",
)
.with_examples("[hccn]\n192.0.2.11\tslot=1", "[hccn]\n192.0.2.11 slot=1")
.with_source(PREPROCESSOR);

/// An indented line is taken for part of the one above.
pub static INDENTED_LINE: Rule = Rule::new(
    "deployer-indented-line",
    Severity::Error,
    "An indented line is taken for part of the one above",
)
.with_harm(
    "A range on such a line is never expanded, and a header is not seen. After a host with no \
     variables the deployer crashes.",
)
.with_examples(
    "[hccn]\n192.0.2.11 slot=1\n  192.0.2.12-192.0.2.17 slot=2",
    "[hccn]\n192.0.2.11 slot=1\n192.0.2.12-192.0.2.17 slot=2",
)
.with_source(PREPROCESSOR);

/// A host starts with a bracket.
pub static BRACKETED_HOST: Rule = Rule::new(
    "deployer-bracketed-host",
    Severity::Error,
    "A host starts with a bracket",
)
.with_harm(
    "The deployer takes the line for a section header. That host and all below it in the \
     section vanish, and the deployer's check passes.",
)
.with_examples(
    "[hccn]\n[2001:db8::5]:22",
    "[hccn]\n2001:db8::5 ansible_port=22",
)
.with_source(PREPROCESSOR);

/// A host name has a hyphen.
pub static HYPHEN_IN_HOST: Rule = Rule::new(
    "deployer-hyphen-in-host",
    Severity::Error,
    "A host name has a hyphen",
)
.with_harm(
    "The deployer takes every host with a hyphen for an address range, and fails or crashes on \
     a name.",
)
.with_examples("[hccn]\nnode-01", "[hccn]\nnode01 ansible_host=node-01")
.with_source(PREPROCESSOR);

/// An address range or its step_len is malformed.
pub static INVALID_ADDRESS_RANGE: Rule = Rule::new(
    "deployer-invalid-range",
    Severity::Error,
    "An address range or its step_len is malformed",
)
.with_harm(
    "The deployer stops. It wants two whole addresses, the lower first, and a positive step.",
)
.with_examples(
    "[hccn]\n192.0.2.11-17 slot=1",
    "[hccn]\n192.0.2.11-192.0.2.17 slot=1",
)
.with_source(PREPROCESSOR);

/// An address range has no variables after it.
pub static BARE_RANGE: Rule = Rule::new(
    "deployer-bare-range",
    Severity::Error,
    "An address range has no variables after it",
)
.with_harm("The deployer crashes while it looks for step_len.")
.with_examples(
    "[worker]\n192.0.2.11-192.0.2.17",
    "[worker]\n192.0.2.11-192.0.2.17 ansible_ssh_user=root",
)
.with_source(PREPROCESSOR);

/// The last address of a range is off its stride.
pub static RANGE_END_OFF_STRIDE: Rule = Rule::new(
    "deployer-range-end-off-stride",
    Severity::Note,
    "The last address of a range is off its stride",
)
.with_harm(
    "The deployer always adds the last address, so there is one more host than the stride \
     gives.",
)
.with_examples(
    "[hccn]\n192.0.2.11-192.0.2.17 step_len=4",
    "[hccn]\n192.0.2.11-192.0.2.17 step_len=3",
)
.with_source(PREPROCESSOR);

/// An expression on the line of a range cannot be evaluated.
pub static INVALID_EXPRESSION: Rule = Rule::new(
    "deployer-invalid-expression",
    Severity::Error,
    "An expression on the line of a range cannot be evaluated",
)
.with_harm(
    "The deployer crashes. On such a line it evaluates whatever is in braces and has no space, \
     even inside a password.",
)
.with_examples(
    "[hccn]\n192.0.2.11-192.0.2.17 slot={index%2}",
    "[hccn]\n192.0.2.11-192.0.2.17 slot={index-index//2*2}",
)
.with_source(PREPROCESSOR);
