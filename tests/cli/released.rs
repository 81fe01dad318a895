//! The commands, flags, keys and exit codes that were released, and so must keep working.

use crate::support::Scratch;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Deserialize)]
struct Interface {
    flags: BTreeMap<String, String>,
    command: Vec<Command>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    arguments: String,
    exit_code: i32,
    /// The start of a CSV heading. New columns may follow it.
    columns: Option<String>,
    /// Paths into the JSON, where an array stands for any of its members.
    keys: Option<String>,
}

fn interface() -> Interface {
    toml::from_str(include_str!("../fixtures/v1/interface.toml")).unwrap()
}

fn has_path(value: &Value, path: &[&str]) -> bool {
    match (value, path) {
        (_, []) => true,
        (Value::Array(members), _) => members.iter().any(|member| has_path(member, path)),
        (_, [key, rest @ ..]) => value.get(key).is_some_and(|inner| has_path(inner, rest)),
    }
}

#[test]
fn every_released_flag_is_offered() {
    for (command, flags) in interface().flags {
        let ran = Scratch::new().run(&format!("{command} -h"));
        let words: Vec<&str> = ran.expect(0).stdout.split([' ', ',', '\n']).collect();
        for flag in flags.split(' ') {
            assert!(words.contains(&flag), "{command} has lost {flag}");
        }
    }
}

#[test]
fn every_released_command_gives_its_exit_code_keys_and_columns() {
    assert_commands_hold(|arguments| !arguments.contains("--target"));
}

#[test]
#[ignore = "it needs clang, and `scripts/test-tools` runs it"]
fn every_released_command_that_compiles_for_a_target_does_so_too() {
    assert_commands_hold(|arguments| arguments.contains("--target"));
}

fn assert_commands_hold(is_chosen: fn(&str) -> bool) {
    let chosen = interface().command.into_iter().filter(|command| is_chosen(&command.arguments));
    for Command { arguments, exit_code, columns, keys } in chosen {
        let ran = Scratch::new().run(&arguments);
        assert_eq!(ran.code, exit_code, "{arguments}: {}", ran.stderr);
        if let Some(columns) = columns {
            assert!(ran.stdout.starts_with(&columns), "{arguments}: {}", ran.stdout);
        }
        if let Some(keys) = keys {
            let output = ran.json(ran.code);
            for key in keys.split_whitespace() {
                let path: Vec<&str> = key.split('/').skip(1).collect();
                assert!(has_path(&output, &path), "{arguments} has lost {key}");
            }
        }
    }
}
