//! `save_as_text_file` and `save_as_json_lines`.

use super::destination::{Destination, Written};
use super::events::{Listener, Savable, Unfit, Value, tell, unfit};
use super::part::Part;
use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::record::shape::Shaped;
use crate::record::show::Show;

fn finish(part: Part, last: &[u8]) -> Result<Written> {
    let records = part.records;
    part.finish(last).map(|()| Written { records, ..Written::default() })
}

pub struct TextPart(Part, String);

impl TextPart {
    #[inline]
    pub fn push<T, S: Show<T>>(&mut self, item: Shaped<T, S>) -> Result<()> {
        item.write_line(&mut self.1)?;
        self.0.records += 1;
        if self.0.is_due(self.1.len()) {
            self.keep_leading_mark();
            self.0.write(self.1.as_bytes())?;
            self.1.clear();
        }
        Ok(())
    }

    /// Readers drop one byte order mark, so a first item that starts with one needs another.
    fn keep_leading_mark(&mut self) {
        if self.0.is_empty && self.1.starts_with('\u{FEFF}') {
            self.1.insert(0, '\u{FEFF}');
        }
    }
}

impl Slot<TextPart> {
    pub fn save<'a>(
        self,
        job: &'a Job,
        input: &Layout,
        to: &Destination,
    ) -> Result<Sink<'a, TextPart, ()>> {
        let close = |mut text: TextPart| {
            text.keep_leading_mark();
            finish(text.0, text.1.as_bytes())
        };
        Ok(to.sink(job, input, |part| TextPart(part, String::new()), close))
    }
}

pub struct JsonPart(Part, Vec<u8>);

impl JsonPart {
    #[inline]
    pub fn push<T: Savable>(&mut self, record: &T) -> Result<()> {
        tell(record, &mut Finite, "JSON")?;
        serde_json::to_writer(&mut self.1, record).map_err(|why| unfit::<T>("JSON", why))?;
        self.1.push(b'\n');
        self.0.records += 1;
        if self.0.is_due(self.1.len()) {
            self.0.write(&self.1)?;
            self.1.clear();
        }
        Ok(())
    }
}

/// Refuses the floats that `serde_json` would write as `null`.
struct Finite;

impl Listener for Finite {
    #[inline(always)]
    fn value(&mut self, value: Value<'_>) -> Result<(), Unfit> {
        match value {
            Value::Single(number) => self.value(Value::Double(number.into())),
            Value::Double(number) if !number.is_finite() => Unfit::because(format_args!(
                "it holds {number}, and JSON has no such number: use `None`"
            )),
            _ => Ok(()),
        }
    }
}

impl Slot<JsonPart> {
    pub fn save<'a>(
        self,
        job: &'a Job,
        input: &Layout,
        to: &Destination,
    ) -> Result<Sink<'a, JsonPart, ()>> {
        let close = |json: JsonPart| finish(json.0, &json.1);
        Ok(to.sink(job, input, |part| JsonPart(part, Vec::new()), close))
    }
}
