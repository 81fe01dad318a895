//! No output replaces a file that the command reads.

use crate::support::Scratch;
use crate::support::results::card;

const SUITE: &str =
    "name = 'mine'\n[[benchmark]]\nname = 'b'\nsource = 'mine-b-portable-0.cl'\nglobal = [1]
arguments = [{ name = 'data', buffer = 'uchar', file = 'in.npy' }]";
const LOG: &str = "Device: A\nInteger compute (GIOPS)\nint : 1.00\n";

#[test]
fn each_command_refuses_each_of_its_inputs_under_any_name() {
    let scratch = Scratch::new()
        .layer("NO_LAUNCHES", "1")
        .file("mine.toml", SUITE)
        .file("mine-b-portable-0.cl", "#include \"own.h\"\nkernel void b(global uchar *data) {}")
        .file("own.h", "// nothing")
        .file("a.log", LOG)
        .file("r.json", &card(32.0, 1000.0).to_string());
    let header = format!("{:117}\n", "{'descr': '|u1', 'fortran_order': False, 'shape': (1,), }");
    std::fs::write(
        scratch.path("in.npy"),
        [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), b"\x07"].concat(),
    )
    .unwrap();
    for (command, inputs) in [
        ("run mine.toml", &["mine.toml", "mine-b-portable-0.cl", "own.h", "in.npy"][..]),
        ("import a.log", &["a.log"]),
        ("report r.json", &["r.json"]),
    ] {
        for input in inputs {
            let before = std::fs::read(scratch.path(input)).unwrap();
            let (soft, hard) = (format!("soft-{input}"), format!("hard-{input}"));
            std::os::unix::fs::symlink(input, scratch.path(&soft)).unwrap();
            std::fs::hard_link(scratch.path(input), scratch.path(&hard)).unwrap();
            for name in [format!("./{input}"), soft, hard] {
                scratch.run(&format!("{command} -o {name}")).refuses("would be lost");
            }
            assert_eq!(std::fs::read(scratch.path(input)).unwrap(), before);
        }
    }
    scratch.run("run mine.toml --save-kernels . -o -").refuses("would be lost");
    scratch.run("run mine.toml --resume mine.toml").refuses("not a gpubench result");
}
