# Gives $(mpilibdir) the usual layout of an MPI. Every path in it is relative, so it can be moved.
home = $(DESTDIR)$(mpilibdir)
# Meson takes the highest version among all names that it knows, so mpiCC must be Pando's too.
HOME_COMPILERS = mpicc mpicc_abi mpicxx mpic++ mpiCC mpicxx_abi mpifort mpif77 mpif90
HOME_LAUNCHERS = mpiexec mpirun
HOME_LINKED = libmpi.so libmpi.so.12 libmpifort.so libmpifort.so.12 libmpi_abi.so libmpi_abi.so.1
# Meson asks pkg-config for Open MPI's names before it asks a wrapper.
HOME_C_PACKAGES = mpi mpi-c mpi-cxx ompi-c ompi-cxx
HOME_FORTRAN_PACKAGES = mpi-fort ompi-fort
EXTRA_DIST += client/mpi/home/modulefile client/mpi/home/mpi.pc.in

# Only the compiler that made the modules is sure to read them.
launcher/cc.$(OBJEXT): private DEFS += -DFORTRAN_COMPILER='"$(FC)"'

# Takes a directory of the home, names in it, and the file that they all lead to.
home_links = for name in $(2); do \
	ln -sfn '$(call relative,$(mpilibdir)/$(1),$(3))' '$(home)/$(1)'/$$name || exit; done
# Takes the names of packages, their libraries, and their headers' directory within `include`.
home_packages = for name in $(1); do \
	file='$(home)/lib/pkgconfig'/$$name.pc; \
	$(SED) -e "s|@name[@]|$$name|" -e 's|@version[@]|$(PACKAGE_VERSION)|' -e 's|@libraries[@]|$(2)|' \
		-e 's|@headers[@]|$(3)|' $(srcdir)/client/mpi/home/mpi.pc.in >"$$file" && chmod 644 "$$file" || exit; done

.PHONY: install-mpi-home uninstall-mpi-home
install-data-hook: install-mpi-home
install-mpi-home:
	$(MKDIR_P) '$(home)/bin' '$(home)/lib/pkgconfig' '$(home)/share/man/man1' '$(home)/share/modulefiles/mpi'
	$(call home_links,bin,pando $(HOME_COMPILERS) $(HOME_LAUNCHERS),$(bindir)/pando)
	$(call home_links,.,include,$(mpiincludedir))
if CAN_RUN_PANDO
	$(call home_links,share/man/man1,$(HOME_COMPILERS:=.1),$(mandir)/man1/pando-cc.1)
	$(call home_links,share/man/man1,$(HOME_LAUNCHERS:=.1),$(mandir)/man1/pando-run.1)
endif
	for name in $(HOME_LINKED); do \
		test ! -e '$(home)'/$$name || ln -sf ../$$name '$(home)/lib' || exit; \
	done
	$(call home_packages,$(HOME_C_PACKAGES),-lmpi)
	$(call home_packages,mpi-abi,-lmpi_abi,/abi)
	test ! -e '$(home)/include/mpi.mod' || { $(call home_packages,$(HOME_FORTRAN_PACKAGES),-lmpifort -lmpi); }
	$(INSTALL_DATA) $(srcdir)/client/mpi/home/modulefile '$(home)/share/modulefiles/mpi/pando'

uninstall-hook: uninstall-mpi-home
uninstall-mpi-home:
	test ! -d '$(home)' || { cd '$(home)' && rm -f include share/modulefiles/mpi/pando \
		$(addprefix bin/,pando $(HOME_COMPILERS) $(HOME_LAUNCHERS)) $(HOME_LINKED:%=lib/%) \
		$(patsubst %,share/man/man1/%.1,$(HOME_COMPILERS) $(HOME_LAUNCHERS)) \
		$(patsubst %,lib/pkgconfig/%.pc,mpi-abi $(HOME_C_PACKAGES) $(HOME_FORTRAN_PACKAGES)); }
