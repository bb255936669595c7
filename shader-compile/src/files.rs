//! File access whose errors name the path.

use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{collections::HashSet, fs, io, thread};

use shader_wire::{Decode, Encode};

use crate::Diagnostic;

/// Identifies contents: the first half of their BLAKE3 hash.
pub type Digest = u128;

pub fn digest(bytes: &[u8]) -> Digest {
    first_half(blake3::hash(bytes))
}

/// Streams the file, since filling fresh memory with a large one takes longer than hashing it.
pub(crate) fn digest_file(path: &Path) -> Result<Digest, Diagnostic> {
    let hash =
        fs::File::open(path).and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()));
    hash.map(first_half).map_err(|error| failure("read", path, &error))
}

/// Finds `count` digests, on as many cores as have at least `least_each` of them to do.
pub fn digest_each(
    count: usize,
    least_each: usize,
    work: &(dyn Fn(usize) -> Option<Digest> + Sync),
) -> Vec<Option<Digest>> {
    let cores = if count > least_each { thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    let (mut digests, share) = (vec![None; count], count.div_ceil(cores).max(least_each));
    let fill = |first: usize, digests: &mut [Option<Digest>]| {
        for (index, digest) in digests.iter_mut().enumerate() {
            *digest = work(first + index);
        }
    };
    let (own, others) = digests.split_at_mut(share.min(count));
    thread::scope(|scope| {
        for (index, other) in others.chunks_mut(share).enumerate() {
            scope.spawn(move || fill((index + 1) * share, other));
        }
        fill(0, own);
    });
    digests
}

fn first_half(hash: blake3::Hash) -> Digest {
    bytemuck::cast::<_, [u128; 2]>(*hash.as_bytes())[0]
}

/// The digest of a value's encoding.
pub fn digest_of(value: &dyn Encode) -> Digest {
    digest(&shader_wire::encode(value))
}

/// Encodes `value` after its digest, so that damage is noticed.
pub fn seal(value: &dyn Encode) -> Vec<u8> {
    let body = shader_wire::encode(value);
    [&digest(&body).to_le_bytes(), &body[..]].concat()
}

/// Reverses [`seal`]. Damaged bytes give `None`.
pub fn unseal<T: Decode>(bytes: &[u8]) -> Option<T> {
    let (stored, body) = bytes.split_first_chunk()?;
    (Digest::from_le_bytes(*stored) == digest(body)).then(|| shader_wire::decode(body))?
}

/// Text as editors save it: UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    fs::read(path).map_err(|error| failure("read", path, &error))
}

/// Writes `bytes` unless the file already holds them, so that its modification time means something.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    if holds(path, bytes) {
        return Ok(());
    }
    write_atomically(path, bytes).map_err(|error| failure("write", path, &error))
}

/// Makes `folder` hold exactly `files`, which are relative paths with their text.
pub fn mirror(folder: &Path, files: &[(String, String)]) -> Result<(), Diagnostic> {
    let wanted: HashSet<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
    // Other files may be a user's, or another build's temporaries.
    for stale in
        walk(folder)?.iter().filter(|name| name.ends_with(".hlsli") && !wanted.contains(name.as_str()))
    {
        let _ = fs::remove_file(folder.join(stale));
    }
    for (name, text) in files {
        let path = folder.join(name);
        if !holds(&path, text.as_bytes()) {
            // Renaming over a file makes ext4 write the new one out at once, which takes ten times as long.
            let _ = fs::remove_file(&path);
            write_atomically(&path, text.as_bytes()).map_err(|error| failure("write", &path, &error))?;
        }
    }
    Ok(())
}

/// The files under `folder`, as sorted relative paths with `/`. Hidden files and Cargo's output are skipped.
pub fn walk(folder: &Path) -> Result<Vec<String>, Diagnostic> {
    let mut found = Vec::new();
    match walk_into(folder, "", &mut Vec::new(), &mut found) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(failure("list", folder, &error)),
        _ => found.sort_unstable(),
    }
    Ok(found)
}

/// Removes the `.` and `..` that can be removed without asking the file system.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components().filter(|component| *component != Component::CurDir) {
        if component == Component::ParentDir && tidied.file_name().is_some() {
            tidied.pop();
        } else {
            tidied.push(component);
        }
    }
    tidied
}

/// A path as text with `/`, which is how DXC and messages spell it on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// What goes before a name to give its path in `folder`: nothing, or tidy text that ends in `/`.
pub fn prefix(folder: &Path) -> String {
    let name = slashed(&tidy(folder));
    if name.is_empty() { name } else { name + "/" }
}

/// Readers see the old file or the new one, even if this process is killed.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let temporary = path.with_file_name(format!(
        ".{}-{}.tmp",
        std::process::id(),
        SERIAL.fetch_add(1, Ordering::Relaxed)
    ));
    if fs::write(&temporary, bytes).is_err() {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(&temporary, bytes)?;
    }
    fs::rename(&temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary)))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|old| old == bytes)
}

fn failure(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot {action} {}: {error}", path.display()))
}

fn walk_into(
    folder: &Path,
    prefix: &str,
    links: &mut Vec<PathBuf>,
    found: &mut Vec<String>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let kind = entry.file_type()?;
        if name.as_bytes()[0] == b'.' {
            continue;
        }
        if kind.is_file() || kind.is_symlink() && entry.path().is_file() {
            found.push([prefix, &name].concat());
            continue;
        }
        let path = entry.path();
        if !path.is_dir() || path.join("CACHEDIR.TAG").exists() {
            continue;
        }
        let depth = links.len();
        if kind.is_symlink() {
            // A link back to a folder on the way here would never end.
            let target = path.canonicalize()?;
            links.push(folder.canonicalize()?);
            if links.iter().any(|visited| visited.starts_with(&target)) {
                links.truncate(depth);
                continue;
            }
        }
        walk_into(&path, &format!("{prefix}{name}/"), links, found)?;
        links.truncate(depth);
    }
    Ok(())
}
