//! Finds a step whose `ops` is more than its timed loop must do, and says why.

use super::layout::Layout;
use super::reference::slot_names;
use crate::lang::{Chain, Fold, Span, StepWork, SyntaxTree, Tokens, Value, without_comments};
use crate::suite::{CONSTANT_NAMES, Step};

const REASSOCIATING_OPTIONS: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];
/// The most expressions that a reason names, and the most characters that it quotes of each.
const MAX_NAMED: usize = 2;
const MAX_QUOTED: usize = 60;

pub fn allows_regrouping(options: &str) -> bool {
    options.split_whitespace().any(|option| REASSOCIATING_OPTIONS.contains(&option))
}

/// The text whose operations are the step's. Where that cannot be read, a step in plain C does no more than its reference.
fn counted_text(step: &Step, layout: &Layout) -> Option<(String, SyntaxTree)> {
    let parsed = |text: String| {
        let tree = SyntaxTree::parse(&text, step.ty, &slot_names(step, layout), &[]).ok()?;
        Some((text, tree))
    };
    let is_special =
        |word: &str| word.starts_with("__") || matches!(word, "asm" | "volatile" | "guard");
    let mut texts = step.preamble.iter().chain([&step.text]);
    let is_plain = texts.all(|code| !Tokens::new(&code.text).words().any(is_special));
    step.expanded()
        .and_then(parsed)
        .or_else(|| parsed(step.reference.clone().filter(|_| is_plain)?))
}

/// The operations of one step in this loop. `None` if they cannot be told from its text.
pub fn step_work(step: &Step, layout: &Layout, options: &str) -> Option<StepWork> {
    let (_, tree) = counted_text(step, layout)?;
    if tree.crosses_lanes {
        return None;
    }
    let variant = &layout.variant;
    let types = (layout.variables.iter().map(|&(_, ty)| ty))
        .chain([layout.slot_type(layout.last)])
        .chain(CONSTANT_NAMES.map(|name| step.variable_type(name).unwrap_or(step.ty)));
    let defines = std::iter::once(variant.width.into()).chain(variant.defines.values().copied());
    let unknowns = types.map(|ty| Value::unknown(ty).vector(variant.width > 1));
    tree.work(&Chain {
        slots: unknowns.chain(defines.map(Value::literal)).collect(),
        variables: layout.variables.len(),
        result: layout.last,
        sets: layout.sets / variant.ilp,
        passes: layout.unroll,
        reassociates_floats: allows_regrouping(options),
    })
}

/// The reason to doubt a rate that counts `ops` operations for each step of this loop.
pub fn overcount(step: &Step, layout: &Layout, ops: f64, options: &str) -> Option<String> {
    let StepWork { written, needed, folds } = step_work(step, layout, options)?;
    if ops <= needed * (1.0 + 1e-9) {
        return None;
    }
    // The ends of the loop add a fraction, which is shown only if the counts would look equal.
    let shown =
        if needed.round() < ops { needed.round() } else { (needed * 100.0).floor() / 100.0 };
    let defines = layout.variant.defines.iter().map(|(name, value)| format!("{name} = {value}"));
    let at = Some(defines.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
    let start = format!("`ops` is {ops}{}", at.map_or(String::new(), |list| format!(" at {list}")));
    let causes = causes(&counted_text(step, layout)?.0, &folds);
    if needed >= written || causes.is_empty() {
        let unit = if shown == 1.0 { "operation" } else { "operations" };
        return Some(format!(
            "{start}, but the step holds only {shown} {unit}; count those of one lane in one step"
        ));
    }
    Some(format!(
        "{start}, but the step can be folded to {shown}: {}{}",
        causes.join("; also, "),
        if shown >= 1.0 { format!("; or set `ops = {shown}`") } else { String::new() }
    ))
}

/// The first expression of each kind of fold, unless it overlaps one that is named already.
fn causes(text: &str, folds: &[(Fold, Span)]) -> Vec<String> {
    let mut named: Vec<(Fold, Span)> = Vec::new();
    for &(fold, span) in folds {
        let is_new = |&(other, at): &(Fold, Span)| {
            // Constants are seldom counted, and other folds leave dead operations behind.
            let is_telling =
                fold != Fold::Constant && (fold != Fold::Dead || other == Fold::Invariant);
            other != fold && is_telling && (at.end <= span.start || span.end <= at.start)
        };
        if named.len() < MAX_NAMED && named.iter().all(is_new) {
            named.push((fold, span));
        }
    }
    let describe = |(fold, span): (Fold, Span)| {
        format!("`{}` {}", quote(&text[span.start..span.end]), explanation(fold))
    };
    named.into_iter().map(describe).collect()
}

fn explanation(fold: Fold) -> &'static str {
    match fold {
        Fold::Invariant => "never changes in the loop, so make it read a variable that does",
        Fold::Cancelled => {
            "changes nothing or undoes earlier work, so give it another operand or use a `ring`"
        }
        Fold::Repeated => "is computed more than once, so give each use different operands",
        Fold::Merged => {
            "merges with the like operations around it in the unrolled loop, so give it an operand \
             that depends on its last result, as in `x += y; y += x;`, or use a `ring`"
        }
        Fold::Dead => "gives a result that is never used, so feed it into a later operation",
        Fold::Constant => "is worked out by the compiler, so make it read a variable that changes",
    }
}

fn quote(expression: &str) -> String {
    let line = without_comments(expression).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_QUOTED) {
        Some((end, _)) => format!("{} ...", line[..end].trim_end()),
        None => line,
    }
}
