//! What the words of a kernel's source suggest about its macros and its dimensions.
//!
//! These are hints, read with no preprocessor. What must be right, such as a kernel's arguments, is asked of the compiler.

use super::element::ElementType;
use super::lexer::{TokenKind, code_tokens};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const POSITIONS: [&str; 6] = [
    "get_global_id",
    "get_local_id",
    "get_group_id",
    "get_global_size",
    "get_local_size",
    "get_num_groups",
];

pub struct Outline<'a> {
    words: Vec<&'a str>,
    names: HashSet<&'a str>,
    /// The words of each function's and each macro's body. A name may have several, under directives.
    bodies: HashMap<&'a str, Vec<Range<usize>>>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let tokens = Vec::from_iter(code_tokens(text));
        let words = Vec::from_iter(tokens.iter().map(|token| token.text));
        let mut bodies: HashMap<&str, Vec<Range<usize>>> = HashMap::new();
        // Outside all brackets, the last name before a `(` is that of the function whose body comes next.
        let (mut depth, mut function, mut start, mut index) = (0usize, "", 0, 0);
        while index < words.len() {
            match (&words[index..], depth) {
                (["#", ..], _) => {
                    let is_line_end = |at: &usize| {
                        let gap = &text[tokens[at - 1].span().end..tokens[*at].start];
                        gap.contains('\n') && words[at - 1] != "\\"
                    };
                    let end = (index + 1..words.len()).find(is_line_end).unwrap_or(words.len());
                    if let ["#", "define", name, ..] = words[index..end] {
                        bodies.entry(name).or_default().push(index + 3..end);
                    }
                    index = end - 1;
                }
                ([name, "(", ..], 0) if !name.starts_with("__attribute") => function = name,
                ([bracket @ ("(" | "{"), ..], _) => {
                    start = if depth == 0 && *bracket == "{" { index } else { start };
                    depth += 1;
                }
                (["}", ..], 1) => {
                    bodies.entry(function).or_default().push(start..index);
                    depth = 0;
                }
                ([")" | "}", ..], _) => depth = depth.saturating_sub(1),
                _ => {}
            }
            index += 1;
        }
        let names =
            tokens.iter().filter(|token| token.kind == TokenKind::Name).map(|token| token.text);
        Self { names: names.collect(), words, bodies }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// False only if a macro of this name can have no effect.
    pub fn may_use(&self, name: &str) -> bool {
        self.mentions(name) || self.has(["#", "#"])
    }

    /// Whether it is the name of a variable or an argument, which a macro would destroy.
    pub fn declares(&self, name: &str) -> bool {
        let is_type = |word: &str| {
            word.parse::<ElementType>().is_ok()
                || ["size_t", "unsigned", "restrict"].contains(&word)
        };
        let is_declaration = |words: &[&str]| match *words {
            [ty, "*", own] | [_, ty, own] => own == name && is_type(ty),
            _ => false,
        };
        (self.has([name, "="]) || self.words.windows(3).any(is_declaration)) && !self.tests(name)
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

    /// The bodies of a kernel, and of all the functions and macros that it leads to.
    pub fn reached_from(&self, kernel: &str) -> Vec<&[&'a str]> {
        let (mut waiting, mut seen, mut found) =
            (vec![kernel], HashSet::from([kernel]), Vec::new());
        while let Some(name) = waiting.pop() {
            for body in
                self.bodies.get(name).into_iter().flatten().map(|range| &self.words[range.clone()])
            {
                waiting.extend(
                    body.iter().filter(|word| self.bodies.contains_key(*word) && seen.insert(word)),
                );
                found.push(body);
            }
        }
        found
    }

    /// How many dimensions of a launch the kernel asks about.
    pub fn dimensions(&self, kernel: &str) -> usize {
        let calls = self.reached_from(kernel).into_iter().flat_map(|body| body.windows(4));
        let asked = calls.filter_map(|call| match *call {
            [function, "(", digit, ")"] if POSITIONS.contains(&function) => {
                digit.trim_end_matches(['u', 'U']).parse::<usize>().ok()
            }
            _ => None,
        });
        1 + asked.filter(|dimension| *dimension < 3).max().unwrap_or(0)
    }

    fn has<const LENGTH: usize>(&self, run: [&str; LENGTH]) -> bool {
        self.words.windows(LENGTH).any(|window| window == run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_has_the_dimensions_of_the_code_that_it_reaches() {
        let outline = Outline::new(
            "#define UNUSED get_group_id(2)\n#define ROW \\\n get_global_id(1)\nint row(void) { return ROW; }\n\
             kernel void flat(global int *W) { W[get_global_id(0)] = 1; }\n\
             kernel __attribute__((reqd_work_group_size(8, 8, 1))) void square(global int *x) { if (x) { x[row()] = N * 2; } }",
        );
        assert_eq!([outline.dimensions("flat"), outline.dimensions("square")], [1, 2]);
        assert!(outline.declares("W") && !outline.declares("N"));
    }
}
