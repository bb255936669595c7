//! The five COM calls that we make into DXC, with their slots as `dxcapi.h` orders them.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::{NonNull, null_mut};

#[cfg(windows)]
type WideChar = u16;
#[cfg(not(windows))]
type WideChar = u32;
type Status = i32;
type Raw = *mut c_void;

/// A loaded DXC. Some inputs crash or hang it, so builds only use it in worker processes.
pub struct Dxc {
    compiler: Object,
    blobs: Object,
}

/// What one run of DXC produced.
pub struct DxcOutput {
    /// The blob or the preprocessed text, unless it failed.
    pub bytes: Option<Vec<u8>>,
    pub messages: String,
}

impl Dxc {
    /// Loads the library, which then stays loaded.
    ///
    /// # Safety
    /// `path` must be DXC's library, version 1.7.2212 or later. Outside Windows, no other thread may be using
    /// the C locale, which this sets to UTF-8 because DXC aborts on non-ASCII text under any other.
    pub unsafe fn load(path: &Path) -> Result<Self, String> {
        #[cfg(unix)]
        for locale in [c"C.UTF-8", c"en_US.UTF-8"] {
            // SAFETY: the name is a C string, and the caller rules out a race.
            if !unsafe { libc::setlocale(libc::LC_ALL, locale.as_ptr()) }.is_null() {
                break;
            }
        }
        type Create = unsafe extern "system" fn(*const Guid, *const Guid, *mut Raw) -> Status;
        // SAFETY: the caller vouches for the library, whose export has this signature. It is never unloaded.
        let create: Create = unsafe {
            let library =
                Box::leak(Box::new(libloading::Library::new(path).map_err(|error| error.to_string())?));
            *library.get(b"DxcCreateInstance\0").map_err(|error| error.to_string())?
        };
        let instance = |class, interface| {
            // SAFETY: the pointers are valid for the call, and it stores an owned object or null.
            let object = unsafe { Object::receive(|out| create(&class, &interface, out)) };
            object.ok_or("it is too old: version 1.8 or later is needed")
        };
        Ok(Self { compiler: instance(COMPILER_CLASS, COMPILER3)?, blobs: instance(LIBRARY_CLASS, LIBRARY)? })
    }

    /// Runs DXC on `source`, as its command line would. `include` gives the text of a path, if it exists.
    pub fn run(
        &self,
        source: &str,
        arguments: &[String],
        include: &mut dyn FnMut(&str) -> Option<String>,
    ) -> DxcOutput {
        type Compile = unsafe extern "system" fn(
            Raw,
            *const Buffer,
            *const *const WideChar,
            u32,
            Raw,
            *const Guid,
            *mut Raw,
        ) -> Status;
        let arguments: Vec<Vec<WideChar>> = arguments.iter().map(|argument| widen(argument)).collect();
        let pointers: Vec<*const WideChar> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let buffer = Buffer { data: source.as_ptr(), len: source.len(), code_page: UTF8 };
        let mut handler = IncludeHandler { methods: &INCLUDE_METHODS, blobs: &self.blobs, include };
        let (count, handler) = (pointers.len() as u32, (&raw mut handler).cast());
        // SAFETY: slot 3 of `IDxcCompiler3` is `Compile`. Everything passed outlives the result, which is the
        // last thing that could hold it.
        unsafe {
            let compile: Compile = self.compiler.method(3);
            read_result(Object::receive(|out| {
                compile(self.compiler.raw(), &buffer, pointers.as_ptr(), count, handler, &RESULT, out)
            }))
        }
    }

    /// The listing of a DXIL container.
    pub fn disassemble(&self, container: &[u8]) -> Option<String> {
        type Disassemble = unsafe extern "system" fn(Raw, *const Buffer, *const Guid, *mut Raw) -> Status;
        let buffer = Buffer { data: container.as_ptr(), len: container.len(), code_page: 0 };
        // SAFETY: slot 4 of `IDxcCompiler3` is `Disassemble`, and the buffer outlives the result.
        let output = unsafe {
            let disassemble: Disassemble = self.compiler.method(4);
            read_result(Object::receive(|out| disassemble(self.compiler.raw(), &buffer, &RESULT, out)))
        };
        output.bytes.map(|bytes| text(&bytes))
    }
}

impl DxcOutput {
    /// The output of a run that gives text.
    pub fn text(&self) -> Option<String> {
        self.bytes.as_deref().map(text)
    }
}

fn text(bytes: &[u8]) -> String {
    let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
    String::from_utf8_lossy(bytes).into_owned()
}

const UTF8: u32 = 65001;
const NO_INTERFACE: Status = 0x8000_4002_u32 as Status;
const FILE_NOT_FOUND: Status = 0x8007_0002_u32 as Status;
const COMPILER_CLASS: Guid = Guid(0x73e2_2d93, 0xe6ce, 0x47f3, 0xb5bf_f066_4f39_c1b0_u64.to_be_bytes());
const COMPILER3: Guid = Guid(0x228b_4687, 0x5a6a, 0x4730, 0x900c_9702_b220_3f54_u64.to_be_bytes());
const LIBRARY_CLASS: Guid = Guid(0x6245_d6af, 0x66e0, 0x48fd, 0x80b4_4d27_1796_748c_u64.to_be_bytes());
const LIBRARY: Guid = Guid(0xe520_4dc7, 0xd18c, 0x4c3c, 0xbdfb_8516_7398_0fe7_u64.to_be_bytes());
const RESULT: Guid = Guid(0x5834_6cda, 0xdde7, 0x4497, 0x9461_6f87_af5e_0659_u64.to_be_bytes());

#[repr(C)]
struct Guid(u32, u16, u16, [u8; 8]);

#[repr(C)]
struct Buffer {
    data: *const u8,
    len: usize,
    code_page: u32,
}

/// One owned reference to a COM object.
struct Object(NonNull<c_void>);

impl Object {
    /// # Safety
    /// `call` must store null or an owned COM object.
    unsafe fn receive(call: impl FnOnce(*mut Raw) -> Status) -> Option<Self> {
        let mut raw = null_mut();
        call(&mut raw);
        NonNull::new(raw).map(Self)
    }

    fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    /// # Safety
    /// The object's interface must have a method of type `F` at `slot`.
    unsafe fn method<F: Copy>(&self, slot: usize) -> F {
        // SAFETY: a COM object starts with a pointer to its table of methods.
        unsafe { *(*self.raw().cast::<*const F>()).add(slot) }
    }

    /// # Safety
    /// The object must be an `IDxcBlob`.
    unsafe fn bytes(&self) -> Vec<u8> {
        // SAFETY: slots 3 and 4 are `GetBufferPointer` and `GetBufferSize`. An empty blob's pointer is null.
        unsafe {
            let data = self.method::<unsafe extern "system" fn(Raw) -> *const u8>(3)(self.raw());
            let len = self.method::<unsafe extern "system" fn(Raw) -> usize>(4)(self.raw());
            if data.is_null() { Vec::new() } else { std::slice::from_raw_parts(data, len).to_vec() }
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: slot 2 of every interface is `Release`, and we own this reference.
        unsafe { self.method::<unsafe extern "system" fn(Raw) -> u32>(2)(self.raw()) };
    }
}

/// # Safety
/// `result` must be an `IDxcResult`.
unsafe fn read_result(result: Option<Object>) -> DxcOutput {
    let Some(result) = result else {
        return DxcOutput { bytes: None, messages: "error: DXC gave no result".into() };
    };
    // SAFETY: slots 3 to 5 are `GetStatus`, `GetResult` and `GetErrorBuffer`, and the last two give blobs.
    unsafe {
        let mut status = -1;
        result.method::<unsafe extern "system" fn(Raw, *mut Status) -> Status>(3)(result.raw(), &mut status);
        let blob = |slot| {
            let get = result.method::<unsafe extern "system" fn(Raw, *mut Raw) -> Status>(slot);
            Object::receive(|out| get(result.raw(), out)).map(|blob| blob.bytes())
        };
        DxcOutput {
            bytes: (status >= 0).then(|| blob(4)).flatten(),
            messages: text(&blob(5).unwrap_or_default()),
        }
    }
}

/// An `IDxcIncludeHandler` that lives on the stack, so it counts no references.
#[repr(C)]
struct IncludeHandler<'a> {
    methods: &'static IncludeMethods,
    blobs: &'a Object,
    include: &'a mut dyn FnMut(&str) -> Option<String>,
}

#[repr(C)]
struct IncludeMethods {
    query_interface: extern "system" fn(Raw, *const Guid, *mut Raw) -> Status,
    add_ref: extern "system" fn(Raw) -> u32,
    release: extern "system" fn(Raw) -> u32,
    load_source: unsafe extern "system" fn(Raw, *const WideChar, *mut Raw) -> Status,
}

static INCLUDE_METHODS: IncludeMethods = IncludeMethods {
    query_interface: refuse_interface,
    add_ref: count_nothing,
    release: count_nothing,
    load_source,
};

extern "system" fn refuse_interface(_: Raw, _: *const Guid, _: *mut Raw) -> Status {
    NO_INTERFACE
}

extern "system" fn count_nothing(_: Raw) -> u32 {
    1
}

unsafe extern "system" fn load_source(this: Raw, name: *const WideChar, out: *mut Raw) -> Status {
    type CopyToBlob = unsafe extern "system" fn(Raw, *const u8, u32, u32, *mut Raw) -> Status;
    // SAFETY: DXC passes our handler, a terminated string and a place for a blob. Slot 7 of `IDxcLibrary` is
    // `CreateBlobWithEncodingOnHeapCopy`, which copies the text.
    unsafe {
        let handler = &mut *this.cast::<IncludeHandler>();
        let len = (0..).take_while(|index| *name.add(*index) != 0).count();
        *out = null_mut();
        let Some(text) = (handler.include)(&narrow(std::slice::from_raw_parts(name, len))) else {
            return FILE_NOT_FOUND;
        };
        handler.blobs.method::<CopyToBlob>(7)(
            handler.blobs.raw(),
            text.as_ptr(),
            text.len() as u32,
            UTF8,
            out,
        )
    }
}

fn widen(text: &str) -> Vec<WideChar> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(u32::from);
    units.chain([0]).collect()
}

fn narrow(units: &[WideChar]) -> String {
    #[cfg(windows)]
    return String::from_utf16_lossy(units);
    #[cfg(not(windows))]
    return units.iter().map(|unit| char::from_u32(*unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
}
