# make           builds build/sweepmill and the library; needs only a C compiler and CMake
# make demo      runs the main job on a simulated recording, and draws it
# make test      runs the tests; SUITES="address threads" picks others of those in tools/test
# make lint      runs the formatters' checks and the linters
# make install   installs below PREFIX
# make wheel     puts a wheel for any Linux with glibc 2.28 into dist/, with every format
# make windows   builds build/windows/sweepmill.exe and the DLL, and puts a wheel into dist/
#
# All but make and install first fetch what they lack, with apt-get and pip, and say so. The last two
# also need micromamba, mamba or conda.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

COMPILER_PACKAGES := gcc libc6-dev cmake pkg-config
PICTURE_PACKAGES := libcairo2-dev fonts-dejavu-core
FORMAT_PACKAGES := libhdf5-dev libtiff-dev libsndfile1-dev libjansson-dev libcsv-dev libsegyio-dev \
                   libmatio-dev libarchive-dev $(PICTURE_PACKAGES)
TEST_PACKAGES := g++ ccache libcmocka-dev python3-dev python3-venv
WHEEL_PACKAGES := make g++ ninja-build dpkg-dev xz-utils debian-archive-keyring python3-dev \
                  python3-venv fonts-dejavu-core libaec-dev
WINDOWS_PACKAGES := g++-mingw-w64-x86-64-posix
LINT_PACKAGES := clang-format clang-tidy

MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all demo test lint install wheel windows clean wheel-tools windows-tools test-packages test-build \
        lint-packages

all:
	cmake -S . -B build $(CMAKE_FLAGS)
	cmake --build build --parallel $(JOBS)

demo:
	@tools/install-packages $(COMPILER_PACKAGES) $(PICTURE_PACKAGES)
	@$(MAKE) all
	@cmake --build build --target simulate
	@tools/demo

# The tests build the library again for Python: cheap with ccache, if compiler and flags match.
test test-build: export CMAKE_C_COMPILER_LAUNCHER := ccache
test: export CC := $(CC)
test: export CMAKE_ARGS := $(CMAKE_FLAGS)

test-packages:
	@tools/install-packages $(COMPILER_PACKAGES) $(FORMAT_PACKAGES) $(TEST_PACKAGES)

test-build: test-packages
	@$(MAKE) all CMAKE_FLAGS='-DSWEEPMILL_TESTS=ON $(CMAKE_FLAGS)'
	@tools/install-python -r tests/requirements.txt

test: test-build
	@tools/test $(SUITES)

lint-packages:
	@tools/install-packages $(LINT_PACKAGES)

lint: test-build lint-packages
	@tools/lint

install: all
	cmake --install build --prefix '$(PREFIX)'
	@if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

wheel-tools:
	@tools/install-packages $(COMPILER_PACKAGES) $(WHEEL_PACKAGES)
	@tools/install-python 'pip>=23.1' auditwheel meson patchelf wheel

wheel: wheel-tools
	@tools/build-libraries linux
	@tools/build-wheel linux dist -DSWEEPMILL_ALL_FORMATS=ON

windows-tools: wheel-tools
	@tools/install-packages $(WINDOWS_PACKAGES)

windows: windows-tools
	@tools/build-libraries windows
	@tools/build-wheel windows dist -DSWEEPMILL_ALL_FORMATS=ON

clean:
	rm -rf build dist .venv
