# The libraries that host code needs.
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

find_path(TERN_FFTW_INCLUDE fftw3.h)
find_library(TERN_FFTW_LIBRARY fftw3f)
find_library(TERN_FFTW_THREADS_LIBRARY fftw3f_threads)
find_path(TERN_RANDOM123_INCLUDE Random123/philox.h)
find_path(TERN_MD_INCLUDE md5.h)
find_library(TERN_MD_LIBRARY md)
foreach(part FFTW_INCLUDE FFTW_LIBRARY FFTW_THREADS_LIBRARY RANDOM123_INCLUDE MD_INCLUDE MD_LIBRARY)
    if(NOT TERN_${part})
        message(FATAL_ERROR "TERN_${part} was not found. Tern needs FFTW, Random123 and libmd; on "
            "Debian or Ubuntu: apt-get install libfftw3-dev librandom123-dev libmd-dev")
    endif()
endforeach()

# Only its headers: the library is loaded when a file needs it.
if(TERN_XML)
    find_path(TERN_XML_INCLUDE libxml/parser.h PATH_SUFFIXES libxml2)
    if(NOT TERN_XML_INCLUDE)
        message(FATAL_ERROR "The headers of libxml2 were not found. On Debian or Ubuntu: apt-get "
            "install libxml2-dev. To do without OpenMM's XML files, pass -DTERN_XML=OFF")
    endif()
endif()

set(TERN_LIBRARY_FILES ${TERN_FFTW_THREADS_LIBRARY} ${TERN_FFTW_LIBRARY} ${TERN_MD_LIBRARY})
set(TERN_LINK_LIBRARIES ${TERN_LIBRARY_FILES} OpenMP::OpenMP_C Threads::Threads m
    ${CMAKE_DL_LIBS})
if(TERN_CUDA)
    # cuFFT is loaded when needed, and the loader may not know the toolkit's folder.
    get_filename_component(cufft_folder ${CUDA_cufft_LIBRARY} DIRECTORY)
    list(APPEND TERN_LINK_LIBRARIES CUDA::cudart_static stdc++ -Wl,-rpath,${cufft_folder})
    # A process that has loaded the system's C++ library cannot load a PLUMED that needs a newer one.
    set(TERN_OWN_CXX_LIBRARY -Wl,--as-needed -l:libstdc++.a)
endif()
