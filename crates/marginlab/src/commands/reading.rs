//! The flags of every command that reads a data file.

use marginlab_io::input::{self, Decimal, Missing};

fn word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(word.into())
}

/// How a file is written, where it does not say so itself.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "File format")]
pub struct Dialect {
    /// The text encoding, such as windows-1252 [default: by byte-order mark, else UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The decimal mark, where the file's numbers do not settle it
    #[arg(long, value_parser = word::<Decimal>)]
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns [default: judged from its cells]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// The sheet of an xlsx workbook [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

/// How a training file becomes a two-class problem.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Columns and classes")]
pub struct Options {
    /// The column of labels; N counts from 1 [default: the one named label, class or target, else the last]
    #[arg(long, value_name = "first|last|N|NAME")]
    pub label: Option<String>,
    /// The positive class; alone, all others are negative [default: the larger number, yes or true, else the later in sort order]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// The negative class; with --positive, other classes are left out
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub negative: Option<String>,
    /// A column to leave out; may be repeated
    #[arg(long, value_name = "N|NAME")]
    pub ignore: Vec<String>,
    /// A column to read as categories, whatever it holds; may be repeated
    #[arg(long, value_name = "N|NAME")]
    pub text: Vec<String>,
    /// What to do about missing values [default: refuse them]
    #[arg(long, value_parser = word::<Missing>)]
    pub missing: Option<Missing>,
    /// Give each feature mean 0 and standard deviation 1 before learning
    #[arg(long)]
    pub standardize: bool,
    /// How the file is written.
    #[command(flatten)]
    pub dialect: Dialect,
}

impl Options {
    pub fn get(&self) -> input::Options {
        let Self { label, positive, negative, ignore, text, missing, standardize, dialect } =
            self.clone();
        let Dialect { encoding, decimal, header, sheet } = dialect;
        let dialect = input::Dialect { encoding, decimal, header, sheet, ..Default::default() };
        input::Options { label, positive, negative, ignore, text, missing, standardize, dialect }
    }
}
