//! The file operations of Windows.
//!
//! The standard library reports any open handle that is not a folder as a regular file, even a
//! pipe, and asking for a device's metadata opens that device. So devices are recognized by their
//! names, and open files by the type of their handle.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read, Write};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::Duration;

use windows_permissions::constants::{AccessRights, SeObjectType, SecurityInformation};
use windows_permissions::wrappers::{
    ConvertSecurityDescriptorToStringSecurityDescriptor as to_sddl, GetSecurityInfo,
    SetSecurityInfo,
};
use windows_permissions::{LocalBox, SecurityDescriptor};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_DELETE};

use super::{Identity, STDIN, STDOUT};

/// Returns the path by which to open the device that `path` names, such as `NUL` or a named pipe.
/// `/dev/null` stands for `NUL`, so that a command can be the same on every system.
pub fn device_named(path: &Path) -> Option<PathBuf> {
    let path = if path == "/dev/null" { Path::new("NUL") } else { path };
    // `nul.json` and `in\aux` are meant as files, although Windows may take them for devices.
    let is_meant = is_device_path(path) || path.file_stem() == Some(path.as_os_str());
    std::path::absolute(path).ok().filter(|absolute| is_meant && is_device_path(absolute))
}

fn is_device_path(path: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    // `\\.\C:\a` is an ordinary file, although it is spelt like a device.
    matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
}

/// Fails if Windows would open something other than a file of the name that `path` ends in. The
/// name decides the file's format and the name of its shard, so it has to be the real one.
pub fn check_name(path: &Path) -> io::Result<()> {
    let Some(name) = path.file_name() else { return Ok(()) };
    let opened = std::path::absolute(path)?;
    Err(io::Error::other(if is_device_path(&opened) {
        "Windows takes that name for a device; give the file another name"
    } else if opened.file_name() != Some(name) {
        "Windows drops the dot or space at the end of that name; leave it out"
    } else if name.as_encoded_bytes().contains(&b'"') {
        "the shell has left a quote in that name; before a closing quote, write / for \\"
    } else {
        return Ok(());
    }))
}

/// Returns the metadata of an open file, or `None` if it is a pipe, a console or another device.
pub fn regular_metadata(file: &File) -> Option<Metadata> {
    file.metadata().ok().filter(|_| winapi_util::file::typ(file).is_ok_and(|kind| kind.is_disk()))
}

/// Returns the identity of the file or folder at `path`, which has this metadata.
pub fn identity(path: &Path, _: &Metadata) -> Option<Identity> {
    // A handle without any access right is granted even if another program has the file open.
    let opened = File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path);
    let numbered = opened.ok().and_then(|file| open_file_identity(&file));
    numbered.or_else(|| Some(Identity::from_real_path(&path.canonicalize().ok()?)))
}

/// Returns the identity of an open file, if it is a regular one and its file system numbers files.
pub fn open_file_identity(file: &File) -> Option<Identity> {
    regular_metadata(file)?;
    let information = winapi_util::file::information(file).ok()?;
    let index = information.file_index();
    // Some network and virtual drives give every file one of these two indices.
    (index != 0 && index != u64::MAX)
        .then(|| Identity::Inode(information.volume_serial_number(), index))
}

/// Returns `None`, because the standard library does not give a file's change time on Windows.
pub fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}

/// Duplicates the handle of a standard stream, which bypasses its line buffering.
pub fn duplicate(descriptor: i32) -> io::Result<File> {
    match descriptor {
        STDIN => io::stdin().as_handle().try_clone_to_owned(),
        STDOUT => io::stdout().as_handle().try_clone_to_owned(),
        _ => io::stderr().as_handle().try_clone_to_owned(),
    }
    .map(File::from)
}

/// Returns a reader of standard input that pauses once at the end of the input.
///
/// Ctrl-C ends the input at once, but may be reported to this process a moment later, on a new
/// thread. Without the pause, a run could commit its unfinished outputs in between.
pub fn interruptible(stdin: File) -> impl Read + Send {
    struct Pause(Duration);
    impl Read for Pause {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            std::thread::sleep(std::mem::take(&mut self.0));
            Ok(0)
        }
    }
    stdin.chain(Pause(Duration::from_millis(100)))
}

/// Writes all of `bytes` to a file, which is a duplicate of standard output if `is_stdout` is set.
pub fn write_all(mut file: &File, is_stdout: bool, bytes: &[u8]) -> io::Result<()> {
    // A console would read the bytes in its own code page, so the standard library converts them.
    if is_stdout && file.is_terminal() {
        return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
    }
    file.write_all(bytes)
}

/// Closes a file. The standard library reports no error of that on Windows.
pub fn close(file: File) -> io::Result<()> {
    drop(file);
    Ok(())
}

/// Fails if a file is write-protected, or if another program has it open and so keeps it from being
/// replaced.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let rights = AccessRights::GenericWrite | AccessRights::Delete;
    let file = File::options().access_mode(rights.bits()).open(path)?;
    // Some file systems let an administrator open even a read-only file for writing.
    if file.metadata()?.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(())
}

/// Reads at an offset, so that threads can share a file. This moves the file's cursor.
pub fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(into, offset)
}

/// Creates a file with the usual permissions, or for its owner alone if `is_private` is set. Fails
/// if a file is already there.
pub fn create_new(path: &Path, is_private: bool) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    if !is_private {
        return options.open(path);
    }
    // The file starts with its folder's access list, so nobody may open it until it is closed.
    let file = options.share_mode(FILE_SHARE_DELETE).open(path)?;
    // A file system such as FAT has no access lists, and on Unix it ignores modes in the same way.
    make_private(path).ok();
    Ok(file)
}

fn make_private(path: &Path) -> io::Result<()> {
    let ours = security(path, SecurityInformation::Owner)?;
    let owner = ours.owner().ok_or(io::ErrorKind::Unsupported)?;
    let private: LocalBox<SecurityDescriptor> = format!("D:(A;;FA;;;{owner})").parse()?;
    set_access_list(path, &private, SecurityInformation::ProtectedDacl)
}

/// Gives the private file at `ours` the access list of the file at `replaced`. Fails if the lists
/// differ and this user may not change that.
pub fn inherit_permissions(_: &File, ours: &Path, replaced: &Path) -> io::Result<()> {
    // The crate panics if it is asked for a list that is missing, as on FAT.
    let Some(wanted) = access_entries(replaced) else { return Ok(()) };
    let old = security(replaced, SecurityInformation::Dacl)?;
    // Most lists are inherited from the folder, and the new one should go on following that.
    set_access_list(ours, &old, SecurityInformation::UnprotectedDacl).ok();
    if access_entries(ours) == Some(wanted) {
        return Ok(());
    }
    set_access_list(ours, &old, SecurityInformation::ProtectedDacl).map_err(|cause| {
        io::Error::other(format!("its access list cannot be copied ({cause}); choose another name"))
    })
}

/// Returns the entries of a file's access list as text, or `None` if it has no such list.
fn access_entries(path: &Path) -> Option<String> {
    let list = security(path, SecurityInformation::Dacl).ok()?;
    let text = to_sddl(&list, SecurityInformation::Dacl).ok()?.into_string().ok()?;
    Some(text[text.find('(')?..].into())
}

fn security(path: &Path, parts: SecurityInformation) -> io::Result<LocalBox<SecurityDescriptor>> {
    let file = File::options().access_mode(AccessRights::ReadControl.bits()).open(path)?;
    GetSecurityInfo(&file, SeObjectType::SE_FILE_OBJECT, parts)
}

/// Gives a file the access list of `source`. `inheritance` says whether the entries of the file's
/// folder apply as well.
fn set_access_list(
    path: &Path,
    source: &SecurityDescriptor,
    inheritance: SecurityInformation,
) -> io::Result<()> {
    let rights = AccessRights::ReadControl | AccessRights::WriteDac;
    let mut file = File::options().access_mode(rights.bits()).open(path)?;
    let parts = SecurityInformation::Dacl | inheritance;
    SetSecurityInfo(&mut file, SeObjectType::SE_FILE_OBJECT, parts, None, None, source.dacl(), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_gets_the_access_list_of_the_old_file() {
        const EVERYONE_MAY_WRITE: &str = "(A;;FA;;;WD)";
        let folder = tempfile::tempdir().unwrap();
        let [usual, shared] = ["usual", "shared"].map(|name| folder.path().join(name));
        create_new(&usual, false).unwrap();
        create_new(&shared, false).unwrap();
        let list: LocalBox<SecurityDescriptor> = format!("D:{EVERYONE_MAY_WRITE}").parse().unwrap();
        set_access_list(&shared, &list, SecurityInformation::UnprotectedDacl).unwrap();
        assert_ne!(access_entries(&shared), access_entries(&usual));

        for old in [&usual, &shared] {
            let new = old.with_extension("new");
            inherit_permissions(&create_new(&new, true).unwrap(), &new, old).unwrap();
            assert_eq!(access_entries(&new), access_entries(old));
        }
        make_private(&shared).unwrap();
        assert!(!access_entries(&shared).unwrap().contains(EVERYONE_MAY_WRITE));
    }
}
