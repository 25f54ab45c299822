//! An item as a line of text: its `Display`, with a tuple written `(a,b)` as Spark writes it.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::path::Path;

use super::shape::{Basic, CowStr, Other, PathOf, Ref, Shaped, Str, for_each_tuple};
use crate::error::{Error, Result};

#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be written as a line of text",
    label = "writes its items as text",
    note = "implement `Display` for it, or make the line first with `.map(|x| format!(..))`"
)]
pub trait Show<T: ?Sized> {
    fn show(item: &T, out: &mut String) -> fmt::Result;
}

macro_rules! show {
    ([$($generics:tt)*] $shape:ty, $type:ty, |$item:ident, $out:ident| $write:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Show<$type> for $shape {
            #[inline]
            fn show($item: &$type, $out: &mut String) -> fmt::Result {
                $write
            }
        }
    };
}

show!([T: Display] Basic<T>, T, |item, out| write!(out, "{item}"));
show!([T: Display] Other<T>, T, |item, out| write!(out, "{item}"));
show!([] Str, str, |item, out| out.write_str(item));
show!(['a] CowStr, Cow<'a, str>, |item, out| out.write_str(item));
show!([] PathOf, Path, |item, out| write!(out, "{}", item.display()));
show!(['a, T: ?Sized, S: Show<T>] Ref<S>, &'a T, |item, out| S::show(item, out));

macro_rules! tuple {
    ($($type:ident $shape:ident $at:tt,)*) => {
        show!([$($type, $shape: Show<$type>),*] ($($shape,)*), ($($type,)*), |item, out| {
            $(out.push(if $at == 0 { '(' } else { ',' }); $shape::show(&item.$at, out)?;)*
            out.write_char(')')
        });
    };
}

for_each_tuple!(tuple);

impl<T, S> Shaped<T, S> {
    /// Appends the item and a line ending. An item that would read back as two lines is an error.
    #[inline]
    pub(crate) fn write_line(&self, out: &mut String) -> Result<()>
    where
        S: Show<T>,
    {
        let start = out.len();
        S::show(&self.0, out).map_err(|_| Error::data("an item's `Display` failed"))?;
        let line = &out[start..];
        if memchr::memchr2(b'\n', b'\r', line.as_bytes()).is_some() {
            let head = crate::error::excerpt(line);
            return Err(Error::data(format_args!(
                "an item written as one line has a line break: {head}"
            )));
        }
        out.push('\n');
        Ok(())
    }

    pub fn line(self) -> Result<String>
    where
        S: Show<T>,
    {
        let mut line = String::new();
        self.write_line(&mut line).map(|()| line)
    }
}
