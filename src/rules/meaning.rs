//! What a library's function does to data. `docs/rules.md` lists each meaning's operands.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meaning {
    // What the result is made of.
    /// (value): the value itself, or a copy.
    Same,
    /// (text…): the same text, trimmed, recased or converted.
    Keep,
    /// (contents…): a new collection or buffer.
    Fresh,
    /// A number, or another type that holds no free text. Also names a declared type.
    Number,
    /// Something from outside that does not depend on the operands. A parameter of this type is no source.
    Opaque,
    /// (store): something found in the store, which the arguments only select.
    Lookup,
    /// An object that many functions write fields to, such as a request's globals.
    Shared,
    /// (text): decoded, which undoes earlier checks.
    Decode,
    /// (text): its quotes and backslashes are escaped, which helps only within quotes.
    Escape,
    /// (text): its tags are taken out, which does not help within an attribute.
    StripTags,
    /// (template, values…)
    Format,
    /// (parts…): in order.
    Concat,
    /// (text, pattern, replacement): every match.
    Replace,
    /// (text, pattern, replacement): the first match, unless the pattern is global.
    ReplaceFirst,
    /// (text)
    Split,
    /// (text, start, end)
    Substring,
    /// (text, position)
    CharAt,
    /// (text)
    Length,
    /// (pattern)
    Regex,
    /// (key, default): a value from the project's files of settings.
    Setting,

    // Paths and URLs.
    /// (parts…)
    JoinPath,
    /// (parts…): joined, with `..` resolved.
    Normalise,
    /// (path): relative to some base.
    RelativePath,
    /// (paths…): their common start.
    CommonPrefix,
    /// (path): the folders above it.
    Parents,
    /// (url): its host or origin.
    Host,

    // Collections and promises.
    /// (collection, key, default)
    Element,
    /// (collection, key, value)
    Store,
    /// (collection, values…)
    Append,
    /// (list, position)
    Remove,
    /// (target, sources…): the sources' entries are copied in.
    Merge,
    /// (target, sources…): the target is written from the sources.
    Fill,
    /// (target, source): the target holds the source, and no longer what it held.
    Overwrite,
    /// (map)
    Keys,
    /// (map)
    Values,
    /// (map): pairs of key and value.
    Entries,
    /// (list): pairs of number and element.
    Numbered,
    /// (collection, callback): the callback gets each element, and the result is some of them.
    Each,
    /// (collection, callback): as `each`, and the result is those for which the callback is true.
    Filter,
    /// (collection, callback): as `each`, and the callback gets keys too.
    EachEntry,
    /// (collection, callback): the result is what the callback returns for each element.
    Map,
    /// (collection, callback, start)
    Reduce,
    /// (promise, callback)
    Then,
    /// (executor): the result is what the executor passes to its first parameter.
    Promise,

    // Tests.
    /// (one, other)
    Equals,
    /// (one, other): zero when they are equal.
    Compare,
    /// (text, prefix): zero when it starts so.
    CompareStart,
    /// (collection or text, part)
    Contains,
    /// (text, characters)
    ContainsAny,
    /// (text, part): the rest of the text from there, or nothing.
    Find,
    /// (object, key)
    HasOwn,
    /// (text or list, part): a position, or -1 or false.
    IndexOf,
    /// (text, prefix)
    StartsWith,
    /// (path, prefix): throws unless it starts so.
    RequireStart,
    /// (text, suffix)
    EndsWith,
    /// (text, pattern)
    MatchesWhole,
    /// (text, pattern)
    MatchesStart,
    /// (text, pattern)
    Matches,
    /// (value): true when there is nothing in it.
    IsEmpty,
    /// (value): true for a string, as against a map.
    IsText,
    /// (collection, callback)
    Any,
    /// (collection, callback)
    All,
    /// (condition): throws unless it holds.
    Require,
    /// Never returns.
    Exit,
}

impl Meaning {
    /// How many operands a call must have for the meaning to apply.
    pub fn required_operands(self) -> usize {
        use Meaning::*;
        match self {
            Fresh | Number | Opaque | Lookup | Shared | Exit => 0,
            Replace | ReplaceFirst | Store => 3,
            CharAt | Append | Merge | Fill | Each | Filter | EachEntry | Map | Reduce | Then | Equals
            | Compare | CompareStart | Contains | HasOwn | IndexOf | StartsWith | RequireStart | EndsWith
            | MatchesWhole | MatchesStart | Matches | Overwrite | ContainsAny | Find => 2,
            _ => 1,
        }
    }

    /// Whether it tries a regular expression on a text.
    pub fn is_a_match(self) -> bool {
        matches!(self, Self::Matches | Self::MatchesStart | Self::MatchesWhole)
    }

    /// Whether the result is a truth value or a number, which carries no text.
    pub fn gives_no_text(self) -> bool {
        use Meaning::*;
        matches!(
            self,
            Number
                | Length
                | Equals
                | Compare
                | CompareStart
                | HasOwn
                | StartsWith
                | EndsWith
                | IsEmpty
                | IsText
                | Any
                | All
                | Contains
                | IndexOf
        )
    }

    /// Whether it writes to its first operand.
    pub fn mutates(self) -> bool {
        matches!(self, Self::Store | Self::Append | Self::Remove | Self::Merge | Self::Fill | Self::Overwrite)
    }
}
