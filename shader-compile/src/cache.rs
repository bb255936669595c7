//! A content-addressed store that any number of builds can share without locks.
//!
//! Entries are written whole and then renamed, and carry a checksum. A cache that cannot be read or written
//! only makes a build slower, so its errors are ignored.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io::Read};

use shader_wire::{Decode, Encode};

use crate::files::{self, Digest};

/// Each shard has its share of the size limit, so a build that stores one entry lists only one shard.
const SHARDS: u128 = 64;
/// An entry's modification time says when it was last used, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.join("entries") }
    }

    /// The entry for `key`, if there is an undamaged one.
    pub fn get<T: Decode>(&self, key: Digest) -> Option<T> {
        let path = self.path(key);
        let mut file = fs::File::open(&path).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        if file.metadata().and_then(|metadata| metadata.modified()).is_ok_and(is_old) {
            let _ = fs::File::options()
                .write(true)
                .open(path)
                .and_then(|file| file.set_modified(SystemTime::now()));
        }
        // The key is stored too, or an entry copied over another would pass its checksum.
        files::unseal(&bytes).and_then(|(stored, value): (Digest, T)| (stored == key).then_some(value))
    }

    pub fn put(&self, key: Digest, value: &dyn Encode) {
        let _ = files::write_atomically(&self.path(key), &files::seal(&(key, value)));
    }

    /// Drops the least recently used entries from the shards that hold `stored`.
    pub fn trim(&self, stored: &[Digest], max_bytes: u64) {
        let touched = stored.iter().fold(0u128, |touched, key| touched | 1 << (key % SHARDS));
        for shard in (0..SHARDS).filter(|shard| touched >> shard & 1 == 1) {
            let (mut entries, Ok(listing)) = (Vec::new(), fs::read_dir(self.shard(shard))) else { continue };
            for entry in listing.flatten() {
                let Ok((Ok(used), size)) = entry.metadata().map(|found| (found.modified(), found.len()))
                else {
                    continue;
                };
                if entry.file_name().as_encoded_bytes()[0] != b'.' {
                    entries.push((used, size, entry));
                } else if is_old(used) {
                    // A killed build left this temporary.
                    let _ = fs::remove_file(entry.path());
                }
            }
            let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
            if total > max_bytes / SHARDS as u64 {
                entries.sort_unstable_by_key(|(used, ..)| std::cmp::Reverse(*used));
            }
            while total > max_bytes / SHARDS as u64
                && let Some((_, size, entry)) = entries.pop()
            {
                let _ = fs::remove_file(entry.path());
                total -= size;
            }
        }
    }

    fn shard(&self, shard: u128) -> PathBuf {
        self.folder.join(format!("{shard:02x}"))
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.shard(key % SHARDS).join(format!("{key:032x}"))
    }
}

fn is_old(time: SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age > USE_PRECISION)
}
