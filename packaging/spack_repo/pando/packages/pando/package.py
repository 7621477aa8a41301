import os

from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

from spack.package import (
    conflicts,
    depends_on,
    find_headers,
    find_libraries,
    license,
    provides,
    requires,
    variant,
    version,
)


class Pando(AutotoolsPackage):
    """A process manager and wire-up service for MPI. It starts the programs of MPICH, Open MPI,
    MVAPICH and Intel MPI, and bundles an MPI that connects its ranks on demand."""

    # The tarball of `make dist` has this file in it, so its checksum cannot be here.
    url = f"file://{os.getcwd()}/pando-0.2.0.tar.gz"
    manual_download = True

    license("MIT")

    version("0.2.0")

    variant("pmix", default=True, description="The PMIx server, for programs of Open MPI")
    variant("rdma", default=True, description="The bundled MPI's verbs transport")
    variant("ofi", default=False, description="The bundled MPI's libfabric transport")
    variant("fortran", default=True, description="The modules mpi and mpi_f08")
    variant("mpi", default=False, description="Offer the bundled MPI to other packages")

    provides("mpi@:4.1", when="+mpi")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    depends_on("uthash@2:")
    depends_on("hwloc@2:")
    depends_on("jansson@2.11:")
    depends_on("libevent@2.1.8:")
    depends_on("libsodium@1.0.14:")
    depends_on("msgpack-c@2.1:")
    depends_on("pmix@3.2:", when="+pmix")
    depends_on("rdma-core@23:", when="+rdma")
    depends_on("libfabric@1.11:", when="+ofi")
    depends_on("cmocka", type="test")

    requires("platform=linux")
    requires("%fortran=gcc", when="+fortran", msg="the modules are written for gfortran")
    conflicts("%gcc@:7")

    def configure_args(self):
        arguments = []
        for name in ("pmix", "rdma", "ofi"):
            arguments += self.with_or_without(name)
        arguments += self.enable_or_disable("fortran")
        if self.spec.satisfies("+fortran"):
            # mpifort runs this compiler, and Spack's wrapper works only during a build.
            arguments.append(f"FC={self.spec['fortran'].package.fortran}")
        return arguments

    @property
    def mpi_home(self):
        return self.prefix.lib.pando.mpi

    @property
    def mpi_headers(self):
        return find_headers("mpi", self.prefix.include.pando.mpi)

    @property
    def mpi_libs(self):
        return find_libraries("libmpi", self.mpi_home.lib)

    def setup_run_environment(self, env):
        if self.spec.satisfies("+mpi"):
            env.set("MPI_HOME", self.mpi_home)
            env.prepend_path("PATH", self.mpi_home.bin)
            env.prepend_path("PKG_CONFIG_PATH", self.mpi_home.lib.pkgconfig)

    def setup_dependent_build_environment(self, env, dependent_spec):
        self.setup_run_environment(env)
        for language in ("cc", "cxx", "fc"):
            compiler = getattr(dependent_spec.package.module, f"spack_{language}", None)
            if compiler:
                env.set(f"PANDO_{language.upper()}", compiler)

    def setup_dependent_package(self, module, dependent_spec):
        self.spec.mpicc = self.mpi_home.bin.mpicc
        self.spec.mpicxx = self.mpi_home.bin.mpicxx
        self.spec.mpifc = self.mpi_home.bin.mpifort
        self.spec.mpif77 = self.mpi_home.bin.mpif77
