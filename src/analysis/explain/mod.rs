//! Answers in words, each worked out from the figures of a result and naming the rows that it rests on.

mod algorithms;
mod arithmetic;
mod atomics;
mod differences;
mod drivers;
mod evidence;
mod kernel_limit;
mod limit;
mod math;
mod memory;
mod pairs;
mod scheduling;
mod table;
mod vendor;
mod words;

pub use evidence::Answer;
pub use limit::{Limit, limits};
pub use table::AnswerTable;

use super::compare::StoredResult;
use crate::result::ResultFile;
use evidence::AnswerBuilder;
use pairs::Rivals;

type Question = (&'static str, &'static str, fn(&mut AnswerBuilder<'_>));

const QUESTIONS: [Question; 16] = [
    ("mul24", "Are mul24 and mad24 faster than a 32-bit multiply?", arithmetic::narrow_multiplies),
    ("int_float", "Are integers as fast as floats?", arithmetic::integers_and_floats),
    ("fast_math", "Are native_, half_ and relaxed math functions worth it?", math::fast_spellings),
    ("division", "What does division cost?", math::division),
    ("warps", "How many warps does it take to reach the peak?", scheduling::warps_and_chains),
    ("registers", "What do registers cost?", scheduling::registers),
    ("units", "Which instructions share a unit?", scheduling::shared_units),
    ("atomics", "What do atomics cost?", atomics::cost),
    ("binning", "Which way of binning wins?", atomics::binning),
    ("reduction", "Is a reduction faster with atomics?", algorithms::reduction),
    ("sorts", "Which sort is fastest, and what do launches cost it?", algorithms::sorts),
    ("caches", "How large and how fast are the caches?", memory::caches),
    ("copies", "How fast are copies, and do they overlap?", memory::copies),
    ("roofline", "When does memory limit a kernel?", memory::roofline),
    ("table", "Does it match its vendor's table?", vendor::against_table),
    ("editions", "Which of the vendor's editions is right?", vendor::editions),
];

/// The topics of `comparisons`.
const DRIVERS: &str = "drivers";
const DIFFERENCES: &str = "differences";
const INTEGERS: &str = "integers";

pub fn topics() -> impl Iterator<Item = &'static str> {
    QUESTIONS.iter().map(|(topic, ..)| *topic).chain([DIFFERENCES, INTEGERS, DRIVERS])
}

/// One for each question. It has no sentences if the result lacks all of its evidence.
pub fn answers(result: &ResultFile) -> Vec<Answer> {
    let answer = |(topic, question, work_out): &Question| {
        let mut evidence = AnswerBuilder::new(result, topic, question.to_string());
        work_out(&mut evidence);
        evidence.into_answer()
    };
    QUESTIONS.iter().map(answer).collect()
}

/// The answers about `other` that set it against `baseline`.
pub fn comparisons(baseline: &StoredResult, other: &StoredResult) -> Vec<Answer> {
    let (sources, results) = ([other, baseline], [&other.result, &baseline.result]);
    let answer = |topic,
                  question: String,
                  names: &[String; 2],
                  work_out: fn(&mut AnswerBuilder<'_>, Rivals<'_>)| {
        let mut evidence = AnswerBuilder::new(results[0], topic, question);
        work_out(&mut evidence, Rivals { results, names: names.each_ref().map(String::as_str) });
        evidence.into_answer()
    };
    let driver_names = results.map(|result| result.device.driver_name().unwrap_or_default());
    let is_same_card = other.is_same_card(baseline);
    if is_same_card && driver_names[0] != driver_names[1] {
        let question = format!(
            "What does {} change on the {}, against {}?",
            driver_names[0],
            other.short_name(),
            driver_names[1]
        );
        return vec![answer(DRIVERS, question, &driver_names, drivers::what_changed)];
    }
    let mut names = sources.map(StoredResult::card_name);
    if names[0] == names[1] {
        names = sources.map(|source| source.file.clone());
    }
    let [own, other] = &names;
    let mut answers = vec![answer(
        DIFFERENCES,
        format!("How does {own} differ from {other}?"),
        &names,
        differences::overall,
    )];
    if !is_same_card {
        let question = "Which is faster at integer work, and why?".into();
        answers.push(answer(INTEGERS, question, &names, differences::integer_work));
    }
    answers
}
