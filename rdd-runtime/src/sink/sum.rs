//! `sum`.

use std::any::type_name;
use std::marker::PhantomData;

use super::partials::partials;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::lanes::Lanes;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::record::number::{Subtotal, SumOf, Total};
use crate::record::shape::{Own, Shaped};

pub struct Summing<T, Sum>(Total, Option<Subtotal>, PhantomData<fn(T) -> Sum>);

impl<T, Sum: SumOf<T>> Lanes for Summing<T, Sum> {
    #[inline(always)]
    fn lift(&mut self) -> Self {
        Self(self.0, Some(Subtotal::default()), PhantomData)
    }

    #[inline(always)]
    fn turn(&mut self) {
        if let Some(subtotal) = &mut self.1 {
            Sum::turn(&mut self.0, subtotal);
        }
    }

    #[inline(always)]
    fn settle(&mut self, lifted: Self) {
        self.0 = lifted.0;
        Sum::settle(&mut self.0, lifted.1.unwrap_or_default());
    }
}

impl<T, Sum: SumOf<T>> Summing<T, Sum> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        Sum::add(&mut self.0, self.1.as_mut(), item.own());
    }
}

impl<T, Sum> Slot<Summing<T, Sum>> {
    pub fn sum<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Summing<T, Sum>, Sum>>
    where
        Sum: SumOf<T>,
    {
        let pace = if Sum::EXACT { Pace::Fine } else { Pace::Coarse };
        let overflow =
            || Error::data(format_args!("the sum does not fit in `{}`", type_name::<Sum>()));
        Ok(partials(
            job,
            input,
            pace,
            |_| Summing(Total::default(), None, PhantomData),
            |summing| summing.0,
            move |totals| {
                Sum::finish(totals.fold(Total::default(), Total::merge)).ok_or_else(overflow)
            },
        ))
    }
}
