//! A column's pages, without the empty ones. pyarrow writes those among nested values, and the
//! library's column reader takes one for the end of the column.

use std::fs::File;

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::Result;
use parquet::file::serialized_reader::SerializedPageReader;

pub(super) struct Pages(pub(super) SerializedPageReader<File>);

impl Pages {
    fn past_empty(&mut self) -> Result<&mut SerializedPageReader<File>> {
        while self.0.peek_next_page()?.is_some_and(|page| page.num_levels == Some(0)) {
            self.0.skip_next_page()?;
        }
        Ok(&mut self.0)
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.past_empty()?.get_next_page()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.past_empty()?.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.past_empty()?.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.past_empty()?.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
