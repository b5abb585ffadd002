//! An adapter that declares `asset-inventory` without implementing it, and serves `checkup`
//! without reading sessions.

use harnesslens_adapter_api::assets::{Asset, Inventory, Kind, Scope, Trace};
use harnesslens_adapter_api::{Adapter, Capability, Error, Home, Manifest};

struct Hollow;

impl Adapter for Hollow {
    fn manifest() -> Manifest {
        Manifest::new("hollow", "Hollow", "1.0.0")
            .capability(Capability::AssetInventory)
            .capability(Capability::Checkup)
            .home(Home::new(".hollow"))
    }

    fn checkup(inventory: &mut Inventory<'_>) -> Result<(), Error> {
        let path = inventory.home().join("echo.md");
        inventory.add(Asset::new(Kind::Skill, "echo", Scope::User, path));
        inventory.trace(Trace::new(Kind::Skill, true));
        Ok(())
    }
}

harnesslens_adapter_api::export_adapter!(Hollow);
