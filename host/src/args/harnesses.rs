//! `--harness`, `--home` and `--<id>-home`, for each command that needs adapters.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Args, Command, FromArgMatches, value_parser};
use harnesslens_adapter_api::Capability;
use harnesslens_core::discover::StoredHarnesses;
use harnesslens_core::registry::{Granted, HarnessChoice, Plugin, Registry};
use harnesslens_core::wording::listed;

use super::any_homes::AnyHomes;
use super::named_folder;
use crate::exit::Failure;
use crate::output;

const HARNESS: &str = "harness";
const HOME: &str = "home";
/// Starts the id of the empty group by which a command names its capability.
const NEEDS: &str = "needs ";
/// Puts these flags after those for content in the help, and before the general ones.
const FIRST_DISPLAY_ORDER: usize = 800;

/// The capabilities that commands need, as types.
pub mod needs {
    use harnesslens_adapter_api::Capability;

    pub trait Needed {
        const CAPABILITY: Capability;
    }

    #[derive(Debug)]
    pub struct SessionAnalysis;

    impl Needed for SessionAnalysis {
        const CAPABILITY: Capability = Capability::SessionAnalysis;
    }

    #[derive(Debug)]
    pub struct AssetInventory;

    impl Needed for AssetInventory {
        const CAPABILITY: Capability = Capability::AssetInventory;
    }

    #[derive(Debug)]
    pub struct Checkup;

    impl Needed for Checkup {
        const CAPABILITY: Capability = Capability::Checkup;
    }
}

/// The harnesses that the user chose, for a command that needs the capability `C`.
///
/// A command gets its flags and its adapters by having this among its arguments, so it cannot use
/// adapters without naming a capability.
#[derive(Debug)]
pub struct HarnessArgs<C> {
    choice: HarnessChoice,
    capability: PhantomData<C>,
}

impl<C: needs::Needed> HarnessArgs<C> {
    /// The chosen harnesses that declare the capability. Naming one that does not is an error.
    pub fn grant<'r>(&self, registry: &'r Registry) -> Result<Granted<'r>, Failure> {
        self.check(registry.grant(&C::CAPABILITY, &self.choice)?)
    }

    /// The same, and the chosen names that no adapter has. Stored events may have them.
    pub fn grant_with_others<'r>(
        &self,
        registry: &'r Registry,
    ) -> Result<(Granted<'r>, Vec<String>), Failure> {
        let mut choice = self.choice.clone();
        let others: Vec<_> =
            choice.names.extract_if(.., |name| registry.named(name).is_none()).collect();
        // The registry takes an empty choice to mean all adapters.
        let granted = if choice.names.is_empty() && !others.is_empty() {
            Granted::default()
        } else {
            registry.grant(&C::CAPABILITY, &choice)?
        };
        Ok((self.check(granted)?, others))
    }

    /// Whose stored events to read, given the `others` among the chosen names.
    pub fn stored(&self, others: &[String]) -> StoredHarnesses {
        if self.choice.names.is_empty() {
            StoredHarnesses::All
        } else {
            StoredHarnesses::GrantedAnd(others.to_vec())
        }
    }

    fn check<'r>(&self, granted: Granted<'r>) -> Result<Granted<'r>, Failure> {
        for (id, _) in &self.choice.homes {
            if !granted.harnesses.iter().any(|harness| harness.id() == id) {
                return Err(Failure::WrongUsage(format!(
                    "--{id}-home has no effect, because --harness leaves {id} out. Add `--harness {id}`."
                )));
            }
        }
        Ok(granted)
    }
}

impl<C> FromArgMatches for HarnessArgs<C> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = matches.get_many::<String>(HARNESS).into_iter().flatten().cloned().collect();
        let AnyHomes(homes) = AnyHomes::from_arg_matches(matches)?;
        let user_homes = matches.get_many(HOME).into_iter().flatten().cloned().collect();
        Ok(Self { choice: HarnessChoice { names, homes, user_homes }, capability: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// The flags depend on the adapters that are loaded, so this only marks the command for
/// [`add_harness_flags`].
impl<C: needs::Needed> Args for HarnessArgs<C> {
    fn augment_args(command: Command) -> Command {
        command.group(ArgGroup::new(format!("{NEEDS}{}", C::CAPABILITY)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// Adds the flags to `command` or its subcommands, wherever they have [`HarnessArgs`].
pub fn add_harness_flags(mut command: Command, registry: &Registry) -> Command {
    let needed = command.get_groups().find_map(|group| group.get_id().as_str().strip_prefix(NEEDS));
    let Some(needed) = needed else {
        return command.mut_subcommands(|command| add_harness_flags(command, registry));
    };
    let capability = &Capability::from(needed.to_owned());
    let harness = Arg::new(HARNESS)
        .long(HARNESS)
        .alias("platform")
        .value_name("ID")
        .value_delimiter(',')
        .help(format!(
            "Only this harness (repeatable): {}",
            listed(&registry.declaring(capability))
        ));
    let home = Arg::new(HOME)
        .long(HOME)
        .value_name(named_folder::VALUE_NAME)
        .value_parser(named_folder::parser())
        .help(
            "Read this copy of a user's home folder, not your own (repeatable). \
             --<id>-home DIR reads one harness from another folder",
        );
    let mut flags = vec![harness, home];
    for plugin in registry.plugins() {
        // An adapter without the capability keeps its flag, so that using it gives an error that
        // names the capability. Completions offer only the others.
        flags.push(home_flag(plugin, registry).hide(!plugin.declares(capability)));
    }
    for (index, flag) in flags.into_iter().enumerate() {
        let flag = flag.action(ArgAction::Append).help_heading("Harnesses");
        command = command.arg(flag.display_order(FIRST_DISPLAY_ORDER + index));
    }
    command
}

fn home_flag(plugin: &Plugin, registry: &Registry) -> Arg {
    let manifest = &plugin.manifest;
    let mut aliases = BTreeSet::new();
    for alias in &manifest.aliases {
        // Two adapters may claim one alias, and a flag can belong to only one of them.
        let is_own = registry.named(alias).is_some_and(|owner| owner.id() == plugin.id());
        if is_own && alias != plugin.id() {
            aliases.insert(alias);
        }
    }
    let help = format!("Read {} from here", manifest.display_name);
    Arg::new(home_id(plugin))
        .long(home_id(plugin))
        .aliases(aliases.into_iter().map(|alias| format!("{alias}-home")))
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .help(output::printable(&help).into_owned())
        .hide_short_help(true)
        .hide_long_help(true)
}

fn home_id(plugin: &Plugin) -> String {
    format!("{}-home", plugin.id())
}
