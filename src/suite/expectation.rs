//! The instructions that one operation should compile to.

use globset::{Glob, GlobMatcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// A list of globs. Each must match one instruction for every operation. If the last item is
/// `"..."`, other instructions are allowed too.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Expectation {
    pub opcodes: Vec<OpcodePattern>,
    pub allows_more: bool,
    /// The share of the operations that each glob stands for. It is a half in a mix of two steps.
    pub share: f64,
}

/// A glob for the names of instructions. Clones share it.
#[derive(Clone, Debug)]
pub struct OpcodePattern(Arc<LazyGlob>);

/// A compiled glob takes kilobytes and only an audit needs it, so it is compiled on first use.
#[derive(Debug)]
struct LazyGlob {
    text: String,
    matcher: OnceLock<Box<GlobMatcher>>,
}

const MORE: &str = "...";

impl OpcodePattern {
    fn new(text: String) -> Result<Self, String> {
        Glob::new(&text).map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(LazyGlob { text, matcher: OnceLock::new() })))
    }

    pub fn matches(&self, opcode: &str) -> bool {
        let LazyGlob { text, matcher } = &*self.0;
        let compile = || Box::new(Glob::new(text).expect("`new` checked it").compile_matcher());
        matcher.get_or_init(compile).is_match(opcode)
    }
}

impl std::fmt::Display for OpcodePattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.text.fmt(formatter)
    }
}

impl Expectation {
    /// Whether it gives only the number of instructions, as `["*", "*"]` does.
    pub fn names_no_opcode(&self) -> bool {
        self.opcodes.iter().all(|pattern| pattern.0.text == "*")
    }

    /// For a loop that has as many operations of one kind as of the other.
    pub(super) fn mixed_with(&self, other: &Self) -> Self {
        Self {
            opcodes: [&self.opcodes[..], &other.opcodes].concat(),
            allows_more: self.allows_more || other.allows_more,
            share: 0.5,
        }
    }
}

impl TryFrom<Vec<String>> for Expectation {
    type Error = String;

    fn try_from(mut words: Vec<String>) -> Result<Self, String> {
        let allows_more = words.pop_if(|word| word == MORE).is_some();
        if words.is_empty() {
            return Err("name at least one instruction".into());
        }
        let opcodes = words.into_iter().map(OpcodePattern::new).collect::<Result<_, _>>()?;
        Ok(Self { opcodes, allows_more, share: 1.0 })
    }
}

impl From<Expectation> for Vec<String> {
    fn from(expectation: Expectation) -> Self {
        let words = expectation.opcodes.iter().map(ToString::to_string);
        words.chain(expectation.allows_more.then(|| MORE.to_owned())).collect()
    }
}
