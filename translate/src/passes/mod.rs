//! Passes from the hub to the hub. Each is named for what it does.
