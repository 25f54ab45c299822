//! The queries. Each has a record type with just the columns that it needs, so no other is parsed.

use std::cmp::Reverse;
use std::fmt::{self, Display};
use std::path::Path;

use rdd_runtime::{Error, RddContext, pipeline};
use serde::{Deserialize, Serialize, Serializer};

/// A date such as `1995-03-15`, as the number 19950315, which sorts the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Date(u32);

impl Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}-{:02}", self.0 / 10_000, self.0 / 100 % 100, self.0 % 100)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    #[inline]
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(DateVisitor)
    }
}

struct DateVisitor;

impl serde::de::Visitor<'_> for DateVisitor {
    type Value = Date;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a date such as 1995-03-15")
    }

    #[inline]
    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Date, E> {
        if let &[a, b, c, d, b'-', e, f, b'-', g, h] = text.trim_ascii().as_bytes()
            && let digits =
                [a, b, c, d, e, f, g, h].map(|digit| u32::from(digit.wrapping_sub(b'0')))
            && digits.iter().all(|&digit| digit < 10)
        {
            return Ok(Date(digits.iter().fold(0, |number, digit| 10 * number + digit)));
        }
        Err(E::invalid_value(serde::de::Unexpected::Str(text), &self))
    }
}

#[derive(Deserialize)]
struct Priced {
    l_quantity: f64,
    l_extendedprice: f64,
    l_discount: f64,
    l_tax: f64,
    l_returnflag: char,
    l_linestatus: char,
    l_shipdate: Date,
}

#[derive(Deserialize)]
struct Discounted {
    l_quantity: f64,
    l_extendedprice: f64,
    l_discount: f64,
    l_shipdate: Date,
}

#[derive(Deserialize)]
struct Shipped {
    l_orderkey: u64,
    l_extendedprice: f64,
    l_discount: f64,
    l_shipdate: Date,
}

#[derive(Deserialize)]
struct Order {
    o_orderkey: u64,
    o_custkey: u64,
    o_orderdate: Date,
    o_shippriority: i32,
}

#[derive(Deserialize)]
struct Customer {
    c_custkey: u64,
    c_mktsegment: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sums {
    pub(crate) quantity: f64,
    pub(crate) price: f64,
    pub(crate) discounted: f64,
    pub(crate) charged: f64,
    pub(crate) discount: f64,
    pub(crate) count: u64,
}

impl Sums {
    fn of(item: &Priced) -> Self {
        let (quantity, price, discount) = (item.l_quantity, item.l_extendedprice, item.l_discount);
        let discounted = price * (1.0 - discount);
        Self {
            quantity,
            price,
            discounted,
            charged: discounted * (1.0 + item.l_tax),
            discount,
            count: 1,
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            quantity: self.quantity + other.quantity,
            price: self.price + other.price,
            discounted: self.discounted + other.discounted,
            charged: self.charged + other.charged,
            discount: self.discount + other.discount,
            count: self.count + other.count,
        }
    }
}

type Query<Answer> = fn(&RddContext, &Path) -> Result<Answer, Error>;
/// An order's key, date and priority.
type Unshipped = (u64, Date, i32);

pub(crate) struct Queries {
    /// The pricing summary, by return flag and line status.
    pub(crate) q1: Query<Vec<((char, char), Sums)>>,
    /// The ten unshipped orders of most value.
    pub(crate) q3: Query<Vec<(Unshipped, f64)>>,
    /// What some small discounts cost in a year.
    pub(crate) q6: Query<f64>,
}

/// The same pipelines for either source.
macro_rules! queries {
    ($read:ident) => {{
        fn table(folder: &Path, name: &str) -> std::path::PathBuf {
            folder.join(name).with_extension(stringify!($read))
        }
        Queries {
            q1: |sc, folder| {
                pipeline!(
                    sc.$read::<Priced>(table(folder, "lineitem"))
                        .filter(|item| item.l_shipdate <= Date(19980902))
                        .map(|item| ((item.l_returnflag, item.l_linestatus), Sums::of(&item)))
                        .reduce_by_key(Sums::merge)
                        .sort_by_key()
                        .collect()
                )
            },
            q3: |sc, folder| {
                let day = Date(19950315);
                pipeline!({
                    let builders = sc
                        .$read::<Customer>(table(folder, "customer"))
                        .filter(|customer| customer.c_mktsegment == "BUILDING")
                        .map(|customer| (customer.c_custkey, ()));
                    let orders = sc
                        .$read::<Order>(table(folder, "orders"))
                        .filter(|order| order.o_orderdate < day)
                        .map(|o| (o.o_custkey, (o.o_orderkey, (o.o_orderdate, o.o_shippriority))))
                        .join(builders)
                        .map(|(_, (order, ()))| order);
                    sc.$read::<Shipped>(table(folder, "lineitem"))
                        .filter(|item| item.l_shipdate > day)
                        .map(|item| {
                            (item.l_orderkey, item.l_extendedprice * (1.0 - item.l_discount))
                        })
                        .join(orders)
                        .map(|(key, (revenue, (date, priority)))| ((key, date, priority), revenue))
                        .reduce_by_key(|a, b| a + b)
                        .top_by(10, |((_, date, _), revenue)| (*revenue, Reverse(*date)))
                })
            },
            q6: |sc, folder| {
                pipeline!(
                    sc.$read::<Discounted>(table(folder, "lineitem"))
                        .filter(|item| (Date(19940101)..Date(19950101)).contains(&item.l_shipdate))
                        .filter(|item| (0.05..=0.07).contains(&item.l_discount)
                            && item.l_quantity < 24.0)
                        .map(|item| item.l_extendedprice * item.l_discount)
                        .sum()
                )
            },
        }
    }};
}

pub(crate) const FROM_CSV: Queries = queries!(csv);
#[cfg(feature = "parquet")]
pub(crate) const FROM_PARQUET: Queries = queries!(parquet);
