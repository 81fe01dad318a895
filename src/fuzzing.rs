//! What the fuzzers in `.fuzz/` call. Each function takes any text, and panics only on a bug.

use crate::lang::{Chain, Machine, Scalar, SyntaxTree, Tokens, Value};
use crate::{import, input};

pub fn import_log(text: &str) {
    let Ok(log) = import::read(&input::TextFile::new("a.log", text)) else { return };
    log.omissions();
    for device in log.devices {
        let result = device.into_result(None, None);
        import::warnings(&result);
        let is_sane = |rate: f64| rate.is_finite() && rate > 0.0;
        assert!(result.benchmarks.iter().all(|row| row.rate().is_some_and(is_sane)));
    }
}

/// Scans a step and parses it, and then evaluates it and counts its operations.
pub fn read_step(text: &str) {
    Tokens::new(text).operations();
    for ty in [Scalar::Uint, Scalar::Long, Scalar::Float] {
        let Ok(tree) = SyntaxTree::parse(text, ty, &["x", "y", "p", "c"], &[]) else { continue };
        let slots = vec![Value::integer(Scalar::Uint, 77).convert(ty); 4];
        // An endless loop uses up the machine's allowance of passes, which here takes minutes.
        if !text.contains("for") && !text.contains("while") {
            let _ = Machine::new(slots.clone(), &[], 1).run(&tree);
        }
        tree.work(&Chain {
            slots,
            variables: 2,
            result: 0,
            sets: 1,
            passes: 2,
            reassociates_floats: true,
        });
    }
}
