//! The explorer: a page on this machine in which to find, watch and mark any clip.

mod collection;
mod listing;
mod marking;
mod overview;
mod rebuild;
mod routes;
mod search;
mod server;
mod severity;
mod watching;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Monitor, Result};
use crate::motion::Overrides;
use routes::Session;
use server::Server;

#[derive(Deserialize)]
pub(crate) struct ExploreOptions {
    /// Without one, any that is free.
    pub(crate) port: Option<u16>,
    /// Replaces the usual table of marks.
    pub(crate) marks: Option<PathBuf>,
    pub(crate) jobs: Option<NonZeroUsize>,
}

/// Serves on other threads until it is dropped.
#[derive(Serialize)]
pub(crate) struct Explorer {
    pub(crate) url: String,
    pub(crate) marks: PathBuf,
    #[serde(skip)]
    _server: Server,
    #[serde(skip)]
    session: Arc<Session>,
}

impl Explorer {
    pub(crate) fn start(
        paths: Vec<PathBuf>,
        options: ExploreOptions,
        overrides: Overrides,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let session = Arc::new(Session::open(&paths, &options, overrides, monitor)?);
        let served = Arc::clone(&session);
        let server = Server::start(options.port.unwrap_or(0), move |call| served.answer(call))
            .inspect_err(|_| session.close())?;
        let (url, marks) = (server.url.clone(), session.marks_path.clone());
        Ok(Self { url, marks, _server: server, session })
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        self.session.close();
    }
}
