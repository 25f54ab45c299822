//! One stored value, as the type that asks for it would have it.

use std::fmt::Write;
use std::sync::LazyLock;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;
use serde::de::{Error as _, Visitor};

use crate::source::file::fault::Fault;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Text,
    Uuid,
    /// A float of 16 bits.
    Half,
    Interval,
    /// With so many digits after the point.
    Decimal(u8),
    Date,
    /// Since midnight, in units of so many digits of a second.
    Time(u8),
    /// Since 1970, in such units.
    Timestamp {
        digits: u8,
        is_utc: bool,
    },
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Is;
        let timestamp = |digits, is_utc| Self::Timestamp { digits, is_utc };
        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            _ if column.physical_type() == Type::INT96 => timestamp(6, true),
            (Some(LogicalType::Timestamp(kind)), _) => {
                timestamp(digits(&kind.unit), kind.is_adjusted_to_u_t_c)
            }
            (Some(LogicalType::Time(kind)), _) => Self::Time(digits(&kind.unit)),
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, Is::TIMESTAMP_MILLIS) => timestamp(3, true),
            (_, Is::TIMESTAMP_MICROS) => timestamp(6, true),
            (_, Is::TIME_MILLIS) => Self::Time(3),
            (_, Is::TIME_MICROS) => Self::Time(6),
            (_, Is::INTERVAL) => Self::Interval,
            (_, Is::UINT_8 | Is::UINT_16 | Is::UINT_32 | Is::UINT_64) => Self::Unsigned,
            (_, Is::UTF8 | Is::ENUM | Is::JSON) => Self::Text,
            (_, Is::DECIMAL) => Self::Decimal(column.type_scale().clamp(0, 255) as u8),
            (_, Is::DATE) => Self::Date,
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Stored<'b> {
    Bool(bool),
    Whole(i64),
    Single(f32),
    Double(f64),
    Bytes(&'b [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Value<'b> {
    pub(super) stored: Stored<'b>,
    pub(super) meaning: Meaning,
}

/// What the record's field is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Whole,
    Text,
    Bytes,
    Any,
}

impl<'b> Value<'b> {
    #[inline(always)]
    pub(super) fn show<V: Visitor<'b>>(self, asked: Asked, visitor: V) -> Result<V::Value, Fault> {
        use {Meaning as Is, Stored::*};
        match (self.stored, self.meaning) {
            (Bool(value), _) => visitor.visit_bool(value),
            (Single(number), _) => visitor.visit_f32(number),
            (Double(number), _) => visitor.visit_f64(number),
            (Whole(number), Is::Unsigned) => visitor.visit_u64(number as u64),
            // The digits and the power of ten are both exact, so the division rounds correctly.
            (Whole(number), Is::Decimal(scale @ 1..=18))
                if asked == Asked::Any && number.unsigned_abs() >> 53 == 0 =>
            {
                visitor.visit_f64(number as f64 / POWERS[usize::from(scale)] as f64)
            }
            (Whole(number), Is::Decimal(scale)) => decimal(number.into(), scale, asked, visitor),
            (Whole(days), Is::Date) if asked != Asked::Whole => date(days, visitor),
            (Whole(ticks), Is::Timestamp { digits, is_utc }) if asked != Asked::Whole => {
                visitor.visit_string(timestamp(ticks, digits, is_utc)?)
            }
            (Whole(ticks), Is::Time(digits)) if asked != Asked::Whole => {
                visitor.visit_string(time(ticks, digits)?)
            }
            (Whole(number), _) => visitor.visit_i64(number),
            (Bytes(bytes), Is::Decimal(scale)) => {
                decimal(big_endian(bytes)?, scale, asked, visitor)
            }
            (Bytes(&[low, high]), Is::Half) => {
                visitor.visit_f32(half(u16::from_le_bytes([low, high])))
            }
            (Bytes(_), Is::Interval) if asked == Asked::Text => {
                Err(Fault::custom("an interval is not text: read its 12 bytes"))
            }
            (Bytes(bytes), Is::Uuid) if asked != Asked::Bytes => visitor.visit_string(uuid(bytes)),
            (Bytes(bytes), meaning) if asked == Asked::Text || meaning == Is::Text => {
                visitor.visit_borrowed_str(str::from_utf8(bytes).map_err(Fault::custom)?)
            }
            (Bytes(bytes), _) => visitor.visit_borrowed_bytes(bytes),
        }
    }
}

const POWERS: [i64; 19] = {
    let (mut powers, mut at) = ([1; 19], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

fn half(bits: u16) -> f32 {
    let size = match bits & 0x7FFF {
        0x7C00 => f32::INFINITY,
        0x7C01.. => f32::NAN,
        // The exponents' biases differ by 112. Multiplying gets subnormal numbers right too.
        size => f32::from_bits(u32::from(size) << 13) * (1u128 << 112) as f32,
    };
    if bits >> 15 == 0 { size } else { -size }
}

fn big_endian(bytes: &[u8]) -> Result<i128, Fault> {
    let sign = bytes.first().map_or(0, |&byte| i128::from(byte as i8 >> 7));
    let number = bytes
        .iter()
        .try_fold(sign, |number, &byte| Some(number.checked_mul(256)? | i128::from(byte)));
    number.ok_or_else(|| Fault::custom("the decimal has more than 38 digits"))
}

#[inline(never)]
fn decimal<'b, V: Visitor<'b>>(
    number: i128,
    scale: u8,
    asked: Asked,
    visitor: V,
) -> Result<V::Value, Fault> {
    let digits = format!("{:01$}", number.unsigned_abs(), usize::from(scale) + 1);
    let (whole, fraction) = digits.split_at(digits.len() - usize::from(scale));
    let whole = format!("{}{whole}", if number < 0 { "-" } else { "" });
    let is_whole =
        scale == 0 || asked == Asked::Whole && fraction.bytes().all(|digit| digit == b'0');
    let text = if is_whole { whole } else { format!("{whole}.{fraction}") };
    match (text.parse(), text.parse(), text.parse()) {
        _ if asked == Asked::Text => visitor.visit_string(text),
        (Ok(number), ..) => visitor.visit_i64(number),
        (_, Ok(number), _) => visitor.visit_u64(number),
        (.., Ok(number)) if asked == Asked::Whole => visitor.visit_i128(number),
        _ => visitor.visit_f64(text.parse().map_err(Fault::custom)?),
    }
}

fn out_of_range(number: i64) -> Fault {
    Fault::custom(format_args!("{number} is too far from 1970 to write as a date"))
}

/// The dates of the hundred years from 1970, end to end. Looking one up is quicker than writing it.
static DATES: LazyLock<String> = LazyLock::new(|| {
    let mut all = String::new();
    for date in NaiveDate::default().iter_days().take(36_525) {
        write!(all, "{date}").expect("a string takes any text");
    }
    all
});

#[inline(always)]
fn date<'b, V: Visitor<'b>>(days: i64, visitor: V) -> Result<V::Value, Fault> {
    let start = u32::try_from(days).map(|days| 10 * days as usize);
    match start.ok().and_then(|start| DATES.get(start..start + 10)) {
        Some(text) => visitor.visit_borrowed_str(text),
        None => visitor.visit_string(distant_date(days)?),
    }
}

#[inline(never)]
fn distant_date(days: i64) -> Result<String, Fault> {
    let date = NaiveDate::from_epoch_days(days as i32);
    date.map(|date| date.to_string()).ok_or_else(|| out_of_range(days))
}

fn seconds_and_nanos(ticks: i64, digits: u8) -> (i64, u32) {
    let (per_second, nanos) = (POWERS[usize::from(digits)], POWERS[9 - usize::from(digits)]);
    (ticks.div_euclid(per_second), (ticks.rem_euclid(per_second) * nanos) as u32)
}

fn time(ticks: i64, digits: u8) -> Result<String, Fault> {
    let (seconds, nanos) = seconds_and_nanos(ticks, digits);
    let time = u32::try_from(seconds)
        .ok()
        .and_then(|seconds| NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos));
    time.map(|time| time.to_string())
        .ok_or_else(|| Fault::custom(format_args!("{ticks} is not a time of day")))
}

fn timestamp(ticks: i64, digits: u8, is_utc: bool) -> Result<String, Fault> {
    let (seconds, nanos) = seconds_and_nanos(ticks, digits);
    let time = DateTime::from_timestamp(seconds, nanos);
    let mut text =
        time.ok_or_else(|| out_of_range(ticks))?.to_rfc3339_opts(SecondsFormat::AutoSi, true);
    text.truncate(text.len() - usize::from(!is_utc));
    Ok(text)
}

fn uuid(bytes: &[u8]) -> String {
    let hyphen = |at| if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", hyphen(at))).collect()
}
