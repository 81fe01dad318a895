//! Answers in words, each worked out from the figures of a result and naming the rows that it rests on.

mod arithmetic;
mod atomics;
mod differences;
mod evidence;
mod kernel_limit;
mod limit;
mod math;
mod memory;
mod scheduling;
mod table;
mod vendor;
mod words;

pub use differences::differences;
pub use evidence::Answer;
pub use table::AnswerTable;
pub use limit::{Limit, limits};

use crate::result::ResultFile;
use evidence::AnswerBuilder;

type Question = (&'static str, &'static str, fn(&mut AnswerBuilder<'_>));

const QUESTIONS: [Question; 13] = [
    ("mul24", "Are mul24 and mad24 faster than a 32-bit multiply?", arithmetic::narrow_multiplies),
    ("int_float", "Are integers as fast as floats?", arithmetic::integers_and_floats),
    ("fast_math", "Are native_, half_ and relaxed math functions worth it?", math::fast_spellings),
    ("division", "What does division cost?", math::division),
    (
        "warps",
        "How many warps and chains does it take to fill a unit?",
        scheduling::warps_and_chains,
    ),
    ("registers", "What do registers cost?", scheduling::registers),
    ("units", "Which instructions share a unit?", scheduling::shared_units),
    ("atomics", "What do atomics cost?", atomics::cost),
    ("binning", "Which way of binning wins?", atomics::binning),
    ("caches", "How large and how fast are the caches?", memory::caches),
("copies", "How fast are copies, and do they overlap?", memory::copies),
    ("roofline", "When does memory limit a kernel?", memory::roofline),
    ("table", "Where does it differ from its vendor's table?", vendor::against_table),
];

/// One for each question. It has no sentences if the result lacks all of its evidence.
pub fn answers(result: &ResultFile) -> Vec<Answer> {
    let answer = |(topic, question, work_out): &Question| {
        let mut evidence = AnswerBuilder::new(result, topic, question.to_string());
        work_out(&mut evidence);
        evidence.into_answer()
    };
    QUESTIONS.iter().map(answer).collect()
}
