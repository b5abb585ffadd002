//! The flags that put text from transcripts into the output.

use clap::{Args, ValueEnum};
use harnesslens_adapter_api::Wants;
use harnesslens_core::privacy::Privacy;

#[derive(Debug, Args)]
#[command(next_help_heading = "Content (none by default)", next_display_order = 200)]
pub struct ContentArgs {
    /// Include the text of human prompts
    #[arg(long)]
    include_user_text: bool,
    /// Include the text of prompts and answers
    #[arg(long)]
    include_messages: bool,
    /// Include command lines
    #[arg(long)]
    include_command_text: bool,
    /// Include all text, tool input and tool output
    #[arg(long)]
    include_content: bool,
    /// Include each event's native record
    #[arg(long)]
    include_details: bool,
    /// Cut each field at N characters; 0 leaves it whole
    #[arg(long, value_name = "N", default_value_t = 2000)]
    pub max_text: usize,
    /// Leave tokens, keys and passwords in the text
    #[arg(long)]
    no_redact: bool,
    /// Injected text without or with the wrapper that the model received
    #[arg(long, value_enum, value_name = "FORM", default_value_t = TextForm::Bare)]
    text_form: TextForm,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum TextForm {
    Bare,
    Delivered,
}

impl ContentArgs {
    pub fn privacy(&self) -> Privacy {
        let mut wants = Wants::default();
        wants.messages = self.include_messages;
        wants.user_text = self.include_user_text;
        wants.command_text = self.include_command_text;
        wants.content = self.include_content;
        wants.details = self.include_details;
        wants.delivered = self.text_form == TextForm::Delivered;
        Privacy::new(wants, self.max_text, self.no_redact)
    }
}
