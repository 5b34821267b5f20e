//! Running a program for a limited time, and leaving none of its processes behind.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::{Monitor, Result};

/// The polling interval is a hundredth of the elapsed time, clamped to these bounds.
const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(20)];

/// A program that ends, with all that it started, when this is dropped.
pub(super) struct Process {
    program: Child,
    started: Instant,
    _group: Group,
}

impl Process {
    pub(super) fn start(command: &mut Command) -> io::Result<Self> {
        let group = Group::around(command)?;
        Ok(Self { started: Instant::now(), program: command.spawn()?, _group: group })
    }

    /// Its status and its seconds, or `None` if it takes more than `limit_s`.
    pub(super) fn wait(
        mut self,
        limit_s: f64,
        monitor: &dyn Monitor,
    ) -> Result<Option<(io::Result<ExitStatus>, f64)>> {
        loop {
            let (status, elapsed) = (self.program.try_wait().transpose(), self.started.elapsed());
            monitor.proceed()?;
            match status {
                _ if elapsed.as_secs_f64() > limit_s => return Ok(None),
                Some(status) => return Ok(Some((status, elapsed.as_secs_f64()))),
                None => thread::sleep((elapsed / 100).clamp(PAUSES[0], PAUSES[1])),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.program.kill();
        _ = self.program.wait();
    }
}

/// A process group, led by a watchdog that kills it when its stdin gets a line or closes. So the
/// group ends even if posemill is killed, with no signal handler, and its id cannot have been
/// reused.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn around(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let keeper = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(keeper.id() as i32);
        Ok(Self(keeper))
    }
}

#[cfg(unix)]
impl Drop for Group {
    /// Closing is not enough: a process that was forked meanwhile has the pipe open too.
    fn drop(&mut self) {
        _ = self.0.stdin.take().map(|mut input| io::Write::write_all(&mut input, b"\n"));
        _ = self.0.wait();
    }
}

/// Without process groups, only the program itself is ended.
#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }
}
