//! An adapter that declares `asset-inventory` alone, although it has code for `checkup` too.

use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope};
use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Manifest};

struct Lister;

impl Adapter for Lister {
    fn manifest() -> Manifest {
        Manifest::new("lister", "Lister", "1.0.0")
            .capability(Capability::AssetInventory)
            .home(Home::new(".lister"))
    }

    fn assets(inventory: &mut Inventory<'_>) -> Result<(), Error> {
        let path = inventory.home().join("tidy.md");
        inventory.add(Asset::new(Kind::Skill, "tidy", Scope::User, path));
        Ok(())
    }

    fn checkup(inventory: &mut Inventory<'_>) -> Result<(), Error> {
        Self::assets(inventory)
    }
}

harnesslens_adapter_api::export_adapter!(Lister);
