//! Says, after Ctrl-C, what a run has saved and how to go on.

use crate::process::exit_without_scratch_folders;
use crate::result::release_claims;
use crate::run::{Saved, save_before_exit};

/// What a shell reports for a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub fn report_on_ctrl_c() {
    // This fails where the signal is ignored, as under nohup, and it then stays so.
    let _ = ctrlc::try_set_handler(|| {
        let on_disk = save_before_exit();
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        say!("\n{}", message(on_disk.as_ref(), arguments));
        release_claims();
        exit_without_scratch_folders(INTERRUPTED);
    });
}

fn message(on_disk: Option<&Saved>, arguments: impl Iterator<Item = String>) -> String {
    let Some(Saved { path, device, rows, planned, tunings }) =
        on_disk.filter(|saved| saved.rows + saved.tunings > 0)
    else {
        return "Interrupted. Nothing of this run was saved.".into();
    };
    let path = path.display().to_string();
    let mut words = without_options(arguments, &["-o", "--output", "--resume", "--device"]);
    words.extend(device.iter().flat_map(|index| ["--device".into(), index.to_string()]));
    words.extend(["--resume".into(), path.clone()]);
    let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    let more =
        if *tunings > 0 { format!(", and {tunings} tunings of the next,") } else { String::new() };
    format!(
        "Interrupted. {rows} of {planned} benchmarks{more} are saved in {path}. To go on:\n  gpubench {command}"
    )
}

/// Each of the options takes a value.
fn without_options(mut arguments: impl Iterator<Item = String>, options: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(word) = arguments.next() {
        match options.iter().find_map(|option| word.strip_prefix(option)) {
            Some("") => drop(arguments.next()),
            Some(_) => {}
            None => kept.push(word),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_to_go_on_is_the_users_own_with_the_file() {
        let saved =
            Saved { path: "my r.json".into(), device: Some(1), rows: 2, planned: 5, tunings: 0 };
        let typed =
            "run int -o results/ --device=all --filter int/m* --quick".split(' ').map(String::from);
        let text = message(Some(&saved), typed);
        assert!(
            text.ends_with(
                "gpubench run int --filter 'int/m*' --quick --device 1 --resume 'my r.json'"
            ),
            "{text}"
        );
    }
}
