//! Data as text: a terminal table, Markdown, BBCode, CSV, JSON, JUnit or HTML.

mod card_tables;
mod check_table;
mod compare_tables;
mod explain_tables;
mod expression_tables;
mod findings;
mod fleet_table;
mod format;
mod headings;

pub mod junit;
mod numbers;
mod plot;
mod points_table;
mod remarks;
pub mod report;
mod row_name;
mod run_table;
mod summary;
mod sustained_tables;
mod table;
mod tidy_tables;
mod tuning_tables;
mod units;
mod units_table;
mod workload_tables;

pub use card_tables::card_tables;
pub use check_table::check_tables;
pub use compare_tables::{Extent, comparison_tables};
pub use explain_tables::explain_tables;
pub use expression_tables::{instructions_of_one, speed, trial_table};
pub use findings::findings_text;
pub use format::{Format, show, text};
pub use headings::{OURS, device_heading, result_headings};
pub use numbers::figure;
pub use plot::plot;
pub use points_table::points_table;
pub use run_table::run_tables;
pub use summary::summary_tables;
pub use table::{Column, Table, or_blank, printable};
