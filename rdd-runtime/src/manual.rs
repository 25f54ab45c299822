//! The manual. Start with the [`guide`].
#![allow(rustdoc::invalid_rust_codeblocks, reason = "the generated code is shown in parts")]

/// Makes a module of each page. The first definition of a link wins, so those given here replace
/// the file names at the end of a page.
macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[doc = "[clusters]: crate::manual::clusters"]
        #[doc = "[files]: crate::manual::files"]
        #[doc = "[guide]: crate::manual::guide"]
        #[doc = "[memory]: crate::manual::memory"]
        #[doc = "[operators]: crate::manual::operators"]
        #[doc = "[seeing-a-job]: crate::manual::seeing_a_job"]
        #[doc = "[spark]: crate::manual::coming_from_spark"]
        #[doc = ""]
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $module {}
    )*};
}

pages! {
    clusters: "clusters.md",
    coming_from_spark: "coming-from-spark.md",
    files: "files.md",
    generated_code: "generated-code.md",
    guide: "guide.md",
    memory: "memory.md",
    operators: "operators.md",
    seeing_a_job: "seeing-a-job.md",
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
