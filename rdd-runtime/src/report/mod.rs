//! Shows plans and runs to people.

mod explain;
mod summary;
