//! Gives each input its output in a folder, and checks that writing those outputs is safe.
//!
//! A *shard* is an input file with its own output, or one *part* of a file that `--parts` has cut
//! at line ends. The output has the input's path within the input folder, plus any part number. The
//! `refuse_*` functions reject outputs that would overwrite an input, each other or the results of
//! another input, or that would put the same records in the folder twice.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candymill_base::error::{Error, Result};
use walkdir::WalkDir;

use crate::io::output::origin::{read_origin, relative_origin};
use crate::io::output::{Staging, future_identity, sync_together};
use crate::io::platform::{self, Identity};
use crate::io::{
    Codec, Discovery, Input, OutputFormat, Part, PathError, RegularFile, Resolver,
    are_case_aliases, display_name, fold_case_on_windows, folder_of, has_parquet_name,
    hash_ignoring_case, is_data_file, is_hidden, open_line_file, resolved, uncompressed_name,
};

pub struct Plan {
    pub folder: PathBuf,
    /// The shards, in input order.
    pub shards: Vec<Shard>,
    /// The number of parts that each input is cut into, if it is cut.
    pub parts: Option<u32>,
    /// The run's other outputs: the files of `--stats` and `--rejects`.
    side_files: Vec<PathBuf>,
}

impl Plan {
    /// Plans the shards without writing anything. `limit` is the size limit of a record. A Parquet
    /// input gets a Parquet output if `keeps_parquet` is set, and otherwise one of NDJSON.
    ///
    /// Fails if an input is not a regular file, or if it should be cut and cannot be.
    pub fn new(
        inputs: Vec<Input>,
        folder: &Path,
        side_files: Vec<PathBuf>,
        parts: Option<u32>,
        limit: usize,
        keeps_parquet: bool,
    ) -> Result<Self> {
        let mut shards = Vec::with_capacity(inputs.len());
        let mut resolver = Resolver::default();
        for input in inputs {
            let shard = Shard::whole(input, folder, keeps_parquet, &mut resolver)?;
            match parts {
                Some(parts) => shard.cut(parts, limit, &mut shards)?,
                None => shards.push(shard),
            }
        }
        Ok(Self { folder: folder.into(), shards, parts, side_files })
    }

    /// Returns the path of a shard's output, including the folder.
    pub fn path_of(&self, shard: &Shard) -> PathBuf {
        self.folder.join(shard.output())
    }

    /// Returns the folders that outputs go in, relative to the output folder.
    fn subfolders(&self) -> BTreeSet<&Path> {
        self.shards.iter().filter_map(|shard| shard.whole_output.parent()).collect()
    }

    pub fn make_folders(&self) -> Result<()> {
        for subfolder in self.subfolders() {
            let path = self.folder.join(subfolder);
            fs::create_dir_all(&path).map_err(Error::storing(display_name(path)))?;
        }
        Ok(())
    }

    /// Waits until the small shards, which are not synced one by one, have reached the disk.
    pub fn sync(&self) -> Result<()> {
        let folders = Vec::from_iter(self.subfolders().iter().map(|inner| self.folder.join(inner)));
        sync_together(folders.iter().map(PathBuf::as_path))
    }

    /// Returns the folders that may get temporary files. Those go beside each output, once its
    /// links are followed.
    pub(super) fn temporary_folders(&self) -> BTreeSet<PathBuf> {
        let outputs = self.shards.iter().map(|shard| self.path_of(shard));
        let elsewhere = outputs.filter(|path| path.is_symlink()).chain(self.side_files.clone());
        let mut folders: BTreeSet<_> =
            elsewhere.map(|path| folder_of(&resolved(&path)).into()).collect();
        folders.insert(resolved(&self.folder));
        folders.extend(self.subfolders().iter().map(|inner| resolved(&self.folder.join(inner))));
        folders
    }
}

pub struct Shard {
    /// The name of the whole input, for messages.
    pub name: String,
    pub(super) file: RegularFile,
    /// The path within the output folder that the output would have if the input were not cut.
    pub(super) whole_output: Arc<Path>,
    /// The input's path [relative to the output](relative_origin), which is stored with the output.
    pub origin: Arc<[u8]>,
    /// The index of this part and the number of parts, if the input is cut.
    pub part: Option<(u32, u32)>,
}

impl Shard {
    /// Returns the shard of an uncut input. Fails unless the input is a regular file.
    fn whole(
        input: Input,
        folder: &Path,
        keeps_parquet: bool,
        resolver: &mut Resolver,
    ) -> Result<Self> {
        let (name, file) = input.into_file();
        let Some(file) = file else { return Err(PathError::Unnamed { input: name }.into()) };
        let mut whole_output = PathBuf::from_iter(
            file.path.iter().skip(file.path.iter().count().saturating_sub(file.depth)),
        );
        if has_parquet_name(&whole_output) {
            whole_output = uncompressed_name(&whole_output);
            if !keeps_parquet {
                whole_output.set_extension("ndjson");
            }
        }
        let whole_output = whole_output.into();
        let shard = Self { name, file, whole_output, origin: Arc::default(), part: None };
        let path = &shard.file.path;
        // On Windows, the file's own name may be spelt in another letter case.
        let may_be_alias = cfg!(windows) || path.is_symlink();
        let input = if may_be_alias { resolved(path) } else { resolver.resolve_parent(path) };
        let output = resolver.resolve_parent(&folder.join(&shard.whole_output));
        Ok(Self { origin: relative_origin(folder_of(&output), &input).into(), ..shard })
    }

    /// Whether the shard is a whole input or the first part of one.
    pub fn is_first(&self) -> bool {
        self.part.is_none_or(|(index, _)| index == 0)
    }

    pub fn input(&self) -> Input {
        Input::from_file(&self.name, self.file.clone(), self.size())
    }

    /// Returns the size of the shard's input, before decompression.
    pub fn size(&self) -> u64 {
        let file_size = self.file.version.size;
        match &self.file.part {
            Some(Part { range, .. }) => range.end.min(file_size).saturating_sub(range.start),
            None => file_size,
        }
    }

    /// Returns the output's compression, which follows from the input's name.
    pub fn codec(&self) -> Codec {
        Codec::from_extension(&self.whole_output)
    }

    /// Returns the path of the shard's output, relative to the output folder.
    pub fn output(&self) -> PathBuf {
        match self.part {
            Some((index, parts)) => part_path(&self.whole_output, index, parts),
            None => self.whole_output.to_path_buf(),
        }
    }

    /// Cuts a whole input at line ends into `parts` nearly equal shards, and appends them to
    /// `into`. Fails unless the input is a plain, seekable file of lines.
    fn cut(self, parts: u32, limit: usize, into: &mut Vec<Self>) -> Result<()> {
        let Some(whole) = open_line_file(self.input(), limit)? else {
            return Err(PathError::Uncuttable { input: self.name }.into());
        };
        let cut_from = Arc::new(whole.file.snapshot.clone());
        let file_size = u128::from(cut_from.version.size);
        let mut start = 0;
        for index in 0..parts {
            let even_end = (file_size * u128::from(index + 1) / u128::from(parts)) as u64;
            let end = if index + 1 == parts {
                u64::MAX
            } else if even_end <= start {
                start
            } else {
                // Start two bytes early, to see the `}` and line break of a line that ends there.
                let from = even_end.saturating_sub(2).max(start);
                let cut =
                    whole.next_boundary(from, u64::MAX).map_err(Error::reading(&self.name))?;
                cut.unwrap_or(u64::MAX)
            };
            let mut file = self.file.clone();
            file.part = Some(Part { range: start..end, cut_from: Arc::clone(&cut_from) });
            let origin = Arc::clone(&self.origin);
            let (name, whole_output) = (self.name.clone(), Arc::clone(&self.whole_output));
            into.push(Self { name, file, whole_output, origin, part: Some((index, parts)) });
            start = end;
        }
        Ok(())
    }
}

/// The form of the suffix that a part's file stem gets.
const PART_SUFFIX: &str = "-00000-of-00000";

/// Returns the path of one part of `whole`, such as `a-00000-of-00016.ndjson` for `a.ndjson`.
pub fn part_path(whole: &Path, index: u32, parts: u32) -> PathBuf {
    let mut stem = OsString::from(uncompressed_name(whole).file_stem().unwrap_or_default());
    stem.push(format!("-{index:05}-of-{parts:05}"));
    with_stem(whole, stem)
}

/// Reverses [`part_path`]: returns the path of the whole and the number of parts, or `None` if
/// `part` is not named like a part.
pub(super) fn parse_part_path(part: &Path) -> Option<(PathBuf, u32)> {
    let uncompressed = uncompressed_name(part);
    let stem = uncompressed.file_stem()?.to_str()?;
    let (stem, numbers) = stem.split_at_checked(stem.len().checked_sub(PART_SUFFIX.len())?)?;
    let (index, parts) = numbers.strip_prefix('-')?.split_once("-of-")?;
    let parts = parts.parse().ok()?;
    let whole = with_stem(part, stem.into());
    (part_path(&whole, index.parse().ok()?, parts) == part).then_some((whole, parts))
}

/// Replaces the stem of a file name, and keeps both its extension and any compression extension.
fn with_stem(path: &Path, mut name: OsString) -> PathBuf {
    let uncompressed = uncompressed_name(path);
    let codec_extension = path.extension().filter(|_| uncompressed != path);
    for extension in uncompressed.extension().into_iter().chain(codec_extension) {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

/// Fails if an output would be read as an input by the next run, is an input or another output, or
/// has a misleading name. This writes nothing.
///
/// Paths are never compared as they are spelt. Files and folders that exist are compared by their
/// identity, and the others by the resolved path that they will have.
pub fn refuse_clashes(plan: &Plan, discovery: &Discovery) -> Result<()> {
    let subfolders = plan.subfolders().into_iter().map(|subfolder| plan.folder.join(subfolder));
    for folder in [plan.folder.clone()].into_iter().chain(subfolders) {
        let is_folder = true;
        discovery.refuse_output(&folder, &resolved(&folder), is_folder)?;
    }
    refuse_shared_files(plan)?;
    let mut by_uncompressed_name = HashMap::new();
    for shard in &plan.shards {
        let output = plan.path_of(shard);
        OutputFormat::NdjsonOrParquet.refuse_misnamed(&output)?;
        let uncompressed = fold_case_on_windows(&uncompressed_name(&output));
        if let Some(twin) = by_uncompressed_name.insert(uncompressed, shard) {
            let [output, twin] = [output, plan.path_of(twin)].map(display_name);
            return Err(PathError::BesideTwin { output, twin }.into());
        }
    }
    Ok(())
}

/// What a run uses a file for, with the index of the shard or side file.
#[derive(Clone, Copy)]
enum Role {
    Input(usize),
    SideFile(usize),
    Shard(usize),
}

/// The role of each file that has been checked so far, for finding a file that has two.
struct FileRoles<'a> {
    plan: &'a Plan,
    by_identity: HashMap<Identity, Role>,
    /// The roles by a hash of the path that ignores letter case.
    by_spelling: HashMap<u64, Role>,
}

/// Fails if an output is the same file as an input or as another output.
fn refuse_shared_files(plan: &Plan) -> Result<()> {
    let mut roles = FileRoles { plan, by_identity: HashMap::new(), by_spelling: HashMap::new() };
    let mut resolver = Resolver::default();
    for (index, shard) in plan.shards.iter().enumerate().filter(|(_, shard)| shard.is_first()) {
        let path = resolver.resolve_parent(&shard.file.path);
        roles.add(Role::Input(index), shard.file.identity.clone(), &path);
    }
    for (index, path) in plan.side_files.iter().enumerate() {
        roles.add_output(Role::SideFile(index), future_identity(path), &resolved(path))?;
    }
    for (index, shard) in plan.shards.iter().enumerate() {
        let path = resolver.resolve_parent(&plan.path_of(shard));
        let identity = match path.symlink_metadata() {
            Ok(file) if file.is_symlink() => future_identity(&path),
            Ok(file) => platform::identity(&path, &file),
            Err(_) => Some(Identity::from_real_path(&path)),
        };
        roles.add_output(Role::Shard(index), identity, &path)?;
    }
    Ok(())
}

impl FileRoles<'_> {
    /// Records a file's role, and returns the role that it already had, if any. A file without an
    /// identity may have several roles, and is not recorded.
    fn add(&mut self, role: Role, identity: Option<Identity>, path: &Path) -> Option<Role> {
        let same_file = self.by_identity.insert(identity?, role);
        let other_case = self.by_spelling.insert(hash_ignoring_case(path), role);
        same_file
            .or_else(|| other_case.filter(|&other| are_case_aliases(&self.path_of(other), path)))
    }

    /// Records an output, and fails if the file already has a role.
    fn add_output(&mut self, role: Role, identity: Option<Identity>, path: &Path) -> Result<()> {
        let Some(earlier) = self.add(role, identity, path) else { return Ok(()) };
        let [output, other] = [role, earlier].map(|role| display_name(self.path_of(role)));
        let error = match (earlier, role) {
            (Role::Input(_), _) => PathError::ShardIsInput { output, input: other },
            (Role::Shard(first), Role::Shard(second)) if output == other => {
                let [first, second] =
                    [first, second].map(|index| self.plan.shards[index].name.clone());
                PathError::SameShard { first, second, output }
            }
            _ => PathError::SameOutput { output, other },
        };
        Err(error.into())
    }

    fn path_of(&self, role: Role) -> PathBuf {
        match role {
            Role::Input(index) => self.plan.shards[index].file.path.to_path_buf(),
            Role::SideFile(index) => self.plan.side_files[index].clone(),
            Role::Shard(index) => self.plan.path_of(&self.plan.shards[index]),
        }
    }
}

/// Fails if the shard's output exists, and was made from another input than the shard's.
pub fn refuse_other_origin(plan: &Plan, shard: &Shard) -> Result<()> {
    let output = plan.path_of(shard);
    let Some(origin) = read_origin(&output).filter(|origin| **origin != *shard.origin) else {
        return Ok(());
    };
    let earlier = resolved(&resolved(folder_of(&output)).join(&*String::from_utf8_lossy(&origin)));
    let [output, earlier] = [output, earlier].map(display_name);
    Err(PathError::OtherOrigin { output, earlier, input: shard.name.clone() }.into())
}

/// Fails if the folder holds some input's results in another form, which would double its records:
/// with another compression, or in another number of parts.
pub fn refuse_other_forms(plan: &Plan) -> Result<()> {
    let Plan { folder, shards, parts, .. } = plan;
    // Part names are parsed as text, so convert any name that is not UTF-8 on both sides.
    let as_text = |path: &Path| fold_case_on_windows(Path::new(&*path.to_string_lossy()));
    let firsts = shards.iter().filter(|shard| shard.is_first());
    let by_uncompressed_name: HashMap<PathBuf, &Shard> =
        firsts.map(|shard| (uncompressed_name(&as_text(&shard.whole_output)), shard)).collect();
    for subfolder in plan.subfolders() {
        let listing = fs::read_dir(resolved(&folder.join(subfolder)));
        for entry in listing.into_iter().flatten().flatten() {
            let file = as_text(&subfolder.join(entry.file_name()));
            // An input's own name may look like that of a part, so a file name is tried both ways.
            let as_part = parse_part_path(&file).map(|(whole, parts)| (whole, Some(parts)));
            let readings = [Some((file.clone(), None)), as_part].into_iter().flatten();
            let matches = Vec::from_iter(readings.filter_map(|(whole, cut)| {
                let shard = by_uncompressed_name.get(&uncompressed_name(&whole))?;
                Some((shard, cut == *parts, whole == as_text(&shard.whole_output)))
            }));
            let is_ours = matches.iter().any(|&(_, same_cut, same_name)| same_cut && same_name);
            let Some(&(shard, same_cut, _)) = matches.first().filter(|_| !is_ours) else {
                continue;
            };
            let earlier = display_name(folder.join(file));
            let output = display_name(plan.path_of(shard));
            return Err(Error::from(if same_cut {
                PathError::BesideTwin { output, twin: earlier }
            } else {
                PathError::CutOtherwise { earlier, input: shard.name.clone() }
            }));
        }
    }
    Ok(())
}

/// Returns the data files in the output folder that this run did not write, sorted by path. They
/// include the earlier outputs of the shards whose indices are in `failed`.
pub fn leftovers(plan: &Plan, failed: &[usize], staging: &Staging) -> Vec<PathBuf> {
    let output = |shard: &Shard| fold_case_on_windows(&shard.output());
    let mut outputs: HashSet<PathBuf> = plan.shards.iter().map(output).collect();
    for &index in failed {
        outputs.remove(&output(&plan.shards[index]));
    }
    let side_files: Vec<PathBuf> = plan.side_files.iter().map(|path| resolved(path)).collect();
    let is_ours = |path: &Path| {
        path.strip_prefix(&plan.folder).is_ok_and(|within| outputs.contains(&fold_case_on_windows(within)))
            || side_files.contains(&resolved(path))
            // Where letter case is folded, a replaced file may keep its old spelling.
            || (!path.is_symlink() && staging.has_committed(path))
    };
    let walk = WalkDir::new(&plan.folder).follow_links(true).min_depth(1).into_iter();
    let mut leftovers = Vec::new();
    for entry in walk.filter_entry(|entry| !is_hidden(entry.path())).flatten() {
        if entry.file_type().is_file() && is_data_file(entry.path()) && !is_ours(entry.path()) {
            leftovers.push(entry.into_path());
        }
    }
    leftovers.sort();
    leftovers
}
