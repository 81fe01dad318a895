//! What the tokens of a whole `.cl` file tell about its kernels, with no preprocessor.

use super::element::ElementType;
use super::lexer::{TokenKind, code_tokens};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const QUALIFIERS: [&str; 10] = [
    "const",
    "volatile",
    "restrict",
    "global",
    "constant",
    "local",
    "private",
    "read_only",
    "write_only",
    "read_write",
];
const POSITIONS: [&str; 6] = [
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "get_global_size",
    "get_local_size",
    "get_num_groups",
];
const MAX_TYPEDEF_WORDS: usize = 8;

pub struct Outline<'a> {
    words: Vec<&'a str>,
    names: HashSet<&'a str>,
    /// The type that each `typedef` or `#define` stands for, if it is one of OpenCL's and the only meaning.
    aliases: HashMap<&'a str, Option<ElementType>>,
    pub kernels: Vec<Signature>,
}

pub struct Signature {
    pub name: String,
    /// `None` when macros or directives hide them.
    pub parameters: Option<Vec<KernelParameter>>,
    /// Among the file's tokens.
    body: Range<usize>,
}

pub struct KernelParameter {
    pub name: String,
    pub passing: Passing,
    /// As it is written, and what that means if it is one of OpenCL's own types.
    pub type_name: String,
    pub ty: Option<ElementType>,
    pub is_constant: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    Buffer,
    Local,
    /// A macro or a `typedef` may hold the address space or the whole pointer type.
    Hidden,
}

/// `__global` and `global` are one word, and so are their like.
fn plain(word: &str) -> &str {
    word.trim_matches('_')
}

/// OpenCL's name for a type that may be spelt as in C, such as `unsigned long int`.
fn spelling(words: &[&str]) -> String {
    let sign = if words.contains(&"unsigned") { "u" } else { "" };
    let others = Vec::from_iter(
        words.iter().copied().filter(|word| !matches!(*word, "unsigned" | "signed" | "int")),
    );
    format!("{sign}{}", if others.is_empty() { "int".into() } else { others.join(" ") })
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with_macros(text, &[])
    }

    /// `macros` are defined from outside, so their meanings in the file are only defaults.
    pub fn with_macros(text: &'a str, macros: &[&'a str]) -> Self {
        let tokens = Vec::from_iter(code_tokens(text));
        let words = Vec::from_iter(tokens.iter().map(|token| token.text));
        let names =
            tokens.iter().filter(|token| token.kind == TokenKind::Name).map(|token| token.text);
        let mut aliases: HashMap<&str, Option<ElementType>> =
            macros.iter().map(|name| (*name, None)).collect();
        for start in 0..words.len() {
            let (alias, meaning) = match words[start..] {
                ["#", "define", alias, meaning, ..] => (alias, meaning.to_owned()),
                ["typedef", ref rest @ ..] => match rest[..rest.len().min(MAX_TYPEDEF_WORDS)]
                    .split(|word| *word == ";")
                    .next()
                {
                    Some([meaning @ .., alias]) if !meaning.is_empty() => {
                        (*alias, spelling(meaning))
                    }
                    _ => continue,
                },
                _ => continue,
            };
            aliases
                .entry(alias)
                .and_modify(|earlier| *earlier = None)
                .or_insert(meaning.parse().ok());
        }
        let mut outline = Self { names: names.collect(), words, aliases, kernels: Vec::new() };
        let mut position = 0;
        while position < outline.words.len() {
            let kernel = (plain(outline.words[position]) == "kernel")
                .then(|| outline.kernel_at(position))
                .flatten();
            position = kernel.as_ref().map_or(position + 1, |kernel| kernel.body.end);
            outline.kernels.extend(kernel);
        }
        outline
    }

    /// The kernel of this name, unless the file has several under its directives.
    pub fn kernel(&self, name: &str) -> Option<&Signature> {
        let mut named = self.kernels.iter().filter(|kernel| kernel.name == name);
        match (named.next(), named.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// False only if a macro of this name can have no effect.
    pub fn may_use(&self, name: &str) -> bool {
        self.names.contains(name) || self.has(["#", "#"]) || self.has(["#", "include"])
    }

    /// Whether it is the name of a variable or an argument, which a macro would destroy.
    pub fn declares(&self, name: &str) -> bool {
        let is_type =
            |word: &str| self.type_named(word).is_some() || ["size_t", "unsigned"].contains(&word);
        let mut parameters =
            self.kernels.iter().flat_map(|kernel| kernel.parameters.iter().flatten());
        let is_variable = parameters.any(|parameter| parameter.name == name)
            || self.has([name, "="])
            || self.words.windows(2).any(|pair| pair[1] == name && is_type(pair[0]));
        is_variable && !self.tests(name)
    }

    /// Whether the file gives the macro a value of its own, whatever the compiler is told.
    pub fn overrides(&self, name: &str) -> bool {
        self.has(["#", "define", name]) && !self.tests(name)
    }

    /// Whether a directive asks if the macro is defined.
    fn tests(&self, name: &str) -> bool {
        ["ifndef", "ifdef", "defined"].into_iter().any(|test| self.has([test, name]))
            || self.has(["defined", "(", name])
    }

    /// How many dimensions of a launch the kernel, or a function or macro of its file, asks about.
    pub fn dimensions(&self, kernel: &str) -> usize {
        let is_in_another = |index: usize| {
            self.kernels.iter().any(|other| other.name != kernel && other.body.contains(&index))
        };
        let asked = self.words.windows(4).enumerate().filter_map(|(index, window)| match *window {
            [function, "(", digit, ")"]
                if POSITIONS.contains(&function) && !is_in_another(index) =>
            {
                digit.trim_end_matches(['u', 'U']).parse::<usize>().ok()
            }
            _ => None,
        });
        1 + asked.filter(|dimension| *dimension < 3).max().unwrap_or(0)
    }

    fn has<const LENGTH: usize>(&self, run: [&str; LENGTH]) -> bool {
        self.words.windows(LENGTH).any(|window| window == run)
    }

    fn type_named(&self, word: &str) -> Option<ElementType> {
        self.aliases.get(word).map_or(word.parse().ok(), |meaning| *meaning)
    }

    /// The index of the bracket that closes the one at `start`.
    fn closing(&self, start: usize, [open, close]: [&str; 2]) -> Option<usize> {
        let mut depth = 0;
        let is_last = |word: &&str| {
            depth += i32::from(*word == open) - i32::from(*word == close);
            depth == 0
        };
        Some(start + self.words[start..].iter().position(is_last)?)
    }

    fn past_attributes(&self, mut position: usize) -> Option<usize> {
        while plain(self.words.get(position)?) == "attribute" {
            position = self.closing(position + 1, ["(", ")"])? + 1;
        }
        Some(position)
    }

    fn kernel_at(&self, keyword: usize) -> Option<Signature> {
        // `void` may come before the keyword or after it.
        let next = self.past_attributes(keyword + 1)?;
        let name = self.past_attributes(next + usize::from(self.words[next] == "void"))?;
        self.words.get(name + 1).filter(|word| **word == "(")?;
        let end = self.closing(name + 1, ["(", ")"])?;
        let start = self.past_attributes(end + 1).filter(|at| self.words[*at] == "{")?;
        let (mut list, mut position) = (Vec::new(), self.past_attributes(name + 2)?);
        while position < end {
            list.push(self.words[position]);
            position = self.past_attributes(position + 1)?;
        }
        let parameters = match list[..] {
            [] | ["void"] => Some(Vec::new()),
            _ => list.split(|word| *word == ",").map(|words| self.parameter(words)).collect(),
        };
        // Directives may leave the braces unbalanced.
        let body = start..self.closing(start, ["{", "}"]).unwrap_or(start);
        Some(Signature { name: self.words[name].into(), parameters, body })
    }

    fn parameter(&self, words: &[&str]) -> Option<KernelParameter> {
        let has = |wanted: &str| words.iter().any(|word| plain(word) == wanted);
        let declarator = words.split(|word| *word == "[").next()?;
        let mut own = Vec::from_iter(
            declarator
                .iter()
                .copied()
                .filter(|word| *word != "*" && !QUALIFIERS.contains(&plain(word))),
        );
        let name = own.pop()?.to_owned();
        let type_name =
            spelling(Some(&own[..]).filter(|own| !own.is_empty() && !has("#") && !has("("))?);
        let passing = match (has("local"), has("global") || has("constant"), has("*") || has("[")) {
            (true, ..) => Passing::Local,
            (_, true, _) => Passing::Buffer,
            (.., false) if self.type_named(&type_name).is_some() => Passing::Value,
            _ => Passing::Hidden,
        };
        let is_constant = words
            .iter()
            .take_while(|word| **word != "*")
            .any(|word| matches!(plain(word), "const" | "constant"));
        Some(KernelParameter {
            name,
            passing,
            ty: self.type_named(&type_name),
            type_name,
            is_constant,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_are_read_as_people_write_them() {
        let outline = Outline::new(
            "typedef float real; // kernel void no(\n__kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n\
             void a(__global const real *restrict in, __local float4 t[], const unsigned long int N __attribute__((unused))) { get_local_id(1); }\n\
             void kernel b(ARGUMENTS) { get_global_id(0); }",
        );
        let parameters = outline.kernel("a").unwrap().parameters.as_ref().unwrap();
        let types = parameters.iter().map(|one| format!("{} {}", one.ty.unwrap(), one.name));
        assert_eq!(Vec::from_iter(types), ["float in", "float4 t", "ulong N"]);
        assert!(parameters[0].is_constant && parameters[1].passing == Passing::Local);
        assert!(outline.kernel("b").unwrap().parameters.is_none() && outline.declares("N"));
        let text = "typedef unsigned int u32;\n#define T float\nkernel void k(u32 n, global T *o) { int i, W = 4; }";
        let types = |outline: Outline<'_>| {
            Vec::from_iter(
                outline.kernels[0].parameters.iter().flatten().map(|one| one.ty.map(String::from)),
            )
        };
        assert_eq!(types(Outline::with_macros(text, &["T"])), [Some("uint".into()), None]);
        assert!(Outline::new(text).declares("W"));
        assert_eq!(["a", "b"].map(|kernel| outline.dimensions(kernel)), [2, 1]);
    }
}
