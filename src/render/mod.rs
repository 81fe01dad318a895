//! Data as text: a terminal table, Markdown, CSV or JSON.

mod check_table;
mod compare_tables;
mod fleet_table;
mod format;
mod headings;
mod inspect_table;
mod numbers;
mod plot;
mod remarks;
pub mod report;
mod row_name;
mod run_table;
mod table;
mod tuning_tables;
mod units;
mod units_table;
mod workload_tables;

pub use check_table::check_table;
pub use compare_tables::comparison_tables;
pub use format::{Format, show, text};
pub use headings::{device_heading, warp_word};
pub use inspect_table::{inspect_table, listings};
pub use plot::plot;
pub use run_table::run_tables;
pub use table::{Column, Table, or_blank, printable};
