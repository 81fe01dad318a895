//! Instructions that exist only for a target such as `sm_90a`, for which NVIDIA's driver compiles no source.
//!
//! A kernel writes each as a comment in its assembly, as in `//sm_90a wgmma.fence.sync.aligned;`. Once
//! it is built, the marks are taken out of its PTX, the target is changed, and the driver loads that.

use crate::device::{Device, Program, Source};
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"//(sm_\d+a) ").expect("valid"));

/// The target that the marks in `ptx` name, and the PTX for it.
pub fn uncover(ptx: &str) -> Option<(String, String)> {
    let target = MARK.captures(ptx)?[1].to_owned();
    let ptx = retargeted(&MARK.replace_all(ptx, ""), &target);
    Some((target, ptx))
}

pub fn retargeted(ptx: &str, target: &str) -> String {
    static TARGET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\.target\s+sm_\w+").expect("valid"));
    TARGET.replace(ptx, format!(".target {target}")).into_owned()
}

/// `program` itself, unless its source has marks. `before_loading` is told the PTX that it replaces.
pub fn finish(
    device: &dyn Device,
    source: &Source,
    program: Rc<dyn Program>,
    before_loading: impl FnOnce(&[u8]),
) -> Result<Rc<dyn Program>, String> {
    let built = MARK.is_match(&source.text).then(|| program.binary()).flatten().unwrap_or_default();
    let Some((_, ptx)) = uncover(&String::from_utf8_lossy(&built)) else { return Ok(program) };
    before_loading(&built);
    device.load(source, ptx.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_instructions_are_uncovered_for_their_target() {
        let ptx = "// built for sm_90\n.target sm_90, texmode_independent\n\t//sm_90a wgmma.a;\n";
        let expected = "// built for sm_90\n.target sm_90a, texmode_independent\n\twgmma.a;\n";
        assert_eq!(uncover(ptx), Some(("sm_90a".into(), expected.into())));
        assert_eq!(uncover(expected), None);
    }
}
