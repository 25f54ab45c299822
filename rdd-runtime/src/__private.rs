//! What the macros' expansions and `rdd-local` name. None of it is for users, and it changes
//! without notice.

pub use core::iter::Iterator;
pub use core::option::Option::{None, Some};
pub use core::result::Result::{Err, Ok};

pub use rdd_macros::{explain, pipeline};

pub use crate::exec::boundary::Boundary;
#[cfg(feature = "cluster")]
pub use crate::exec::cluster::ports::ReservedPorts;
pub use crate::exec::feed::Feed;
pub use crate::exec::flow::side;
pub use crate::exec::job::run;
pub use crate::exec::lanes::Lanes;
pub use crate::exec::plan::{Handoff, Link, StagePlan, Step, plan};
pub use crate::exec::source::Batch;
pub use crate::exec::stage::stage;
pub use crate::fused::narrow::*;
pub use crate::fused::sample::{Sampler, fractions, repeat};
pub use crate::record::bounds::Sides;
pub use crate::record::order::rank;
pub use crate::record::walk::shaped;
pub use crate::shuffle::cartesian::cartesian;
pub use crate::shuffle::combine::Combining;
pub use crate::shuffle::group::cogroup;
pub use crate::shuffle::join::{
    full_outer_join, intersection, join, left_outer_join, right_outer_join, subtract,
    subtract_by_key,
};
pub use crate::shuffle::numbered::zip_with_unique_id;
pub use crate::shuffle::pipe::pipe;
pub use crate::shuffle::streamed::{partitions, zip, zip_partitions};
pub use crate::shuffle::whole::glom;
pub use crate::sink::choose::{Choosing, Drawing};
pub use crate::sink::estimate::Sketching;
pub use crate::sink::file::csv::CsvPart;
pub use crate::sink::file::destination::SaveOptions;
pub use crate::sink::file::lines::{JsonPart, TextPart};
#[cfg(feature = "parquet")]
pub use crate::sink::file::parquet::ParquetPart;
pub use crate::sink::fold::{Aggregating, Counting, Reducing, Unsorted};
pub use crate::sink::stats::{Averaging, Measuring};
pub use crate::sink::sum::Summing;
pub use crate::sink::take::Taking;
pub use crate::source::collection::parallelize;
pub use crate::source::file::csv::csv;
pub use crate::source::file::json::json_lines;
pub use crate::source::file::lines::text_file;
pub use crate::source::file::options::ReadOptions;
#[cfg(feature = "parquet")]
pub use crate::source::file::parquet::parquet;
pub use crate::source::file::whole::whole_text_files;
pub use crate::source::range::range;
pub use crate::source::rdd::{IsRdd, cached, context_of};

/// Any reference to a context, however many deep.
pub fn context(context: &crate::RddContext) -> &crate::RddContext {
    context
}
