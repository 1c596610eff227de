//! Arguments that take one of the workflow's own words.

use std::str::FromStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use planlog_ledger::format::Invalid;

/// Parses one of a closed set of words, and offers them in help and completions.
#[derive(Clone)]
pub struct Words<T>(&'static [&'static str], std::marker::PhantomData<T>);

/// A parser that takes only these words, even if `T` has more.
pub fn one_of<T>(words: &'static [&'static str]) -> Words<T> {
    Words(words, std::marker::PhantomData)
}

impl<T> TypedValueParser for Words<T>
where
    T: FromStr<Err = Invalid> + std::fmt::Display + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<T, clap::Error> {
        let words = self.0;
        let parse = move |text: String| match text.parse::<T>() {
            Ok(word) if words.contains(&word.to_string().as_str()) => Ok(word),
            _ => Err(format!("it is not one of: {}", words.join(", "))),
        };
        StringValueParser::new().try_map(parse).parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}
