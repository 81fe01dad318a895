//! The instructions that one operation should compile to.

use super::Step;
use globset::Glob;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Written as a list of globs, each due once for each operation. A last `"..."` allows others too.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Expectation {
    pub opcodes: Vec<OpcodePattern>,
    pub allows_more: bool,
}

#[derive(Clone, Debug)]
pub struct OpcodePattern(globset::GlobMatcher);

const MORE: &str = "...";

impl OpcodePattern {
    pub fn matches(&self, opcode: &str) -> bool {
        self.0.is_match(opcode)
    }
}

impl std::fmt::Display for OpcodePattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.glob().fmt(formatter)
    }
}

impl Expectation {
    /// A step of nothing but `mul24` or `mad24` is there to reach AMD's 24-bit multiplier, whether
    /// or not its suite says so.
    pub fn implied_by(step: &Step, ops_per_step: f64) -> Option<Self> {
        let calls = ["mul24", "mad24"].map(|name| step.text.text.matches(name).count());
        let pattern = vec!["v_{mul,mad}_{u32_u24,i32_i24}".to_owned(), MORE.to_owned()];
        Self::try_from(pattern).ok().filter(|_| calls.iter().sum::<usize>() as f64 >= ops_per_step)
    }
}

impl TryFrom<Vec<String>> for Expectation {
    type Error = String;

    fn try_from(mut words: Vec<String>) -> Result<Self, String> {
        let allows_more = words.pop_if(|word| word == MORE).is_some();
        if words.is_empty() {
            return Err("name at least one instruction".into());
        }
        let pattern =
            |word: &String| Glob::new(word).map(|glob| OpcodePattern(glob.compile_matcher()));
        let opcodes = words
            .iter()
            .map(pattern)
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())?;
        Ok(Self { opcodes, allows_more })
    }
}

impl From<Expectation> for Vec<String> {
    fn from(expectation: Expectation) -> Self {
        let words = expectation.opcodes.iter().map(ToString::to_string);
        words.chain(expectation.allows_more.then(|| MORE.to_owned())).collect()
    }
}
