# The libraries that host code needs.
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

find_path(TERN_FFTW_INCLUDE fftw3.h REQUIRED)
find_library(TERN_FFTW_LIBRARY fftw3f REQUIRED)
find_library(TERN_FFTW_THREADS_LIBRARY fftw3f_threads REQUIRED)
find_path(TERN_RANDOM123_INCLUDE Random123/philox.h REQUIRED)
find_path(TERN_MD_INCLUDE md5.h REQUIRED)
find_library(TERN_MD_LIBRARY md REQUIRED)

set(TERN_LINK_LIBRARIES
    ${TERN_FFTW_THREADS_LIBRARY} ${TERN_FFTW_LIBRARY} ${TERN_MD_LIBRARY}
    OpenMP::OpenMP_C Threads::Threads m)
if(TERN_CUDA)
    # CMake leaves the toolkit's own folder out of the run path, and the loader may not know it.
    get_filename_component(cufft_folder ${CUDA_cufft_LIBRARY} DIRECTORY)
    list(APPEND TERN_LINK_LIBRARIES CUDA::cudart_static CUDA::cufft -Wl,-rpath,${cufft_folder})
endif()
