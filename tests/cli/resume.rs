//! `run --resume`.

use crate::support::results::read;
use crate::support::{Scratch, items, wait_until};
use serde_json::Value;

const RUN: &str = "run int --filter int/{add,sub,xor} --quick";

fn shape(result: &Value) -> Vec<[&Value; 3]> {
    Vec::from_iter(
        items(&result["benchmarks"])
            .iter()
            .map(|row| [&row["id"], &row["verified"], &row["baseline"]]),
    )
}

#[test]
fn a_run_that_is_killed_anywhere_and_resumed_has_the_rows_of_a_whole_one() {
    let whole = Scratch::new().run(&format!("{RUN} -o -")).result();
    for (saved, name) in ["add", "sub", "xor"].into_iter().enumerate() {
        let hanging = Scratch::new().layer("ON_KERNEL", &format!("int_{name}")).layer("DO", "hang");
        let log = std::fs::File::create(hanging.path("log")).unwrap();
        let mut run = hanging.command(&format!("{RUN} -o r.json")).stderr(log).spawn().unwrap();
        wait_until(|| {
            std::fs::read_to_string(hanging.path("log")).unwrap().contains(&format!("int/{name}: "))
        });
        run.kill().unwrap();
        run.wait().unwrap();
        let before = (saved > 0).then(|| read(&hanging.path("r.json")));
        let scratch = hanging.layer("DO", "0");
        let ran = scratch.run(&format!("{RUN} --resume r.json"));
        assert_eq!(ran.expect(0).stderr.matches("] int/").count(), 3 - saved, "{}", ran.stderr);
        let resumed = read(&scratch.path("r.json"));
        assert_eq!((shape(&resumed), &resumed["complete"]), (shape(&whole), &true.into()));
        assert!(before.is_none_or(|before| before["benchmarks"][0] == resumed["benchmarks"][0]));
    }
}

#[test]
fn another_device_driver_or_kernel_is_refused_and_the_file_is_kept() {
    let suite = |step: &str| {
        format!("name = 'mine'\n[[benchmark]]\nname = 'b'\ntype = 'uint'\nops = 2\nstep = '{step}'")
    };
    let own = suite("x *= y; y *= x;");
    let stored = Scratch::new().file("mine.toml", &own).run("run mine.toml --quick -o -").stdout;
    let again = |suite: &str| Scratch::new().file("mine.toml", suite).file("r.json", &stored);
    for (scratch, words) in [
        (again(&own).layer("TEXT_102B", "Another"), "another device"),
        (again(&own).layer("TEXT_102D", "99"), "another driver"),
        (again(&suite("x *= y; y += x;")), "mine/b was measured with another kernel"),
    ] {
        scratch.run("run mine.toml --resume r.json").refuses(words);
        assert_eq!(std::fs::read_to_string(scratch.path("r.json")).unwrap(), stored);
    }
    assert!(
        !again(&own).run("run mine.toml --resume r.json").expect(0).stderr.contains("] mine/b")
    );
}
