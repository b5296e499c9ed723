#include "schema/rules/runtime_names.hpp"

#include <algorithm>
#include <array>

namespace perfvault {
namespace {

// clang-format off
std::vector<RuntimeRule> all_runtime_rules() {
  using namespace trait;
  using enum Activity;
  using enum RuleTarget;
  constexpr std::nullopt_t any = std::nullopt;
  return {
    // Old versions of Open MPI bring an allocator of their own, which is no communication.
    {"C library", any, library, "opal_memory_*"},

    {"MPI", communication, startup,
     "{,p}mpi_{init,init_thread,session_init,finalize,session_finalize}{,_,__,_f08,_f08_,_f}"},
    {"MPI", communication, 0, "{,p}mpi_FUNCTION", mpi_function},
    {"MPI", communication, 0, "{,p}mpix_*|mpi::{comm,intracomm,intercomm,request,win}::*|mpi collective sync"},
    {"MPI", communication, internal,
     "{mpir,mpid,mpidi,mpidu,mpiu,ompi}_*|mca_{btl,coll,mtl,osc,pml}_*|opal_progress*|ucp_worker_progress"
     "|{ucs_async_thread_func,ips_ptl_pollintr}"},

    // GROMACS's own MPI between threads.
    {"thread-MPI", communication, 0,
     "tmpi_{send,isend,recv,irecv,sendrecv,wait*,test*,event_wait,barrier*,bcast,reduce*,allreduce,scan}"
     "|tmpi_{gather*,scatter*,alltoall*,comm_split}"},

    {"NCCL, RCCL", communication, startup, "{,p}ncclcomm{init*,destroy,finalize}"},
    {"NCCL, RCCL", communication, internal, "ncclproxy{service*,progress}"},
    {"NCCL, RCCL", communication, 0,
     "{,p}nccl{allreduce,broadcast,bcast,reduce,reducescatter,allgather,alltoall*,gather,scatter,send,recv}"
     "|{,p}nccl{groupstart,groupend,comm[a-z]*,getuniqueid}|{nccl,rccl,msccl}{kernel,devkernel,generickernel}*"},

    {"SHMEM", communication, startup, "{,p,nv,roc}shmem{,x}_{init,init_thread,init_attr,finalize}{,_}|start_pes{,_}"},
    {"SHMEM", communication, 0,
     "{,p,nv,roc}shmem{,x}_{barrier,sync,quiet,fence,put,get,iput,iget,broadcast,collect,fcollect,alltoall}*"
     "|{,p,nv,roc}shmem{,x}_{team_,ctx_,signal_,wait,test_lock,set_lock,clear_lock,swap}*"
     "|{,p,nv,roc}shmem{,x}_{malloc,calloc,realloc,align,free}{,_}"
     "|{,p,nv,roc}shmem{,x}_*_{put*,get*,iput*,iget*,p,g,atomic_*,wait*,test*,broadcast*,collect*,fcollect*}"
     "|{,p,nv,roc}shmem{,x}_*_{alltoall*,to_all*,reduce*,swap*,cswap*,fadd*,finc*,add,inc,fetch,set}"},

    {"GASNet, UPC", communication, startup,
     "gasnet{,c}_{init*,attach*,exit}|gex_client_init*|upcr_startup_{init,attach,*alloc}|upcxx::{init,finalize}"},
    {"GASNet, UPC", communication, 0,
     "gasnet{,c,e,i}_*|gex_{am,coll,event,nbi,rma,ad,vis}_*"
     "|upc{,r}_{memget,memput,memcpy,memset,barrier,notify,wait,fence,lock,unlock,poll,try_wait}{,_nb,_nbi}"
     "|upc{,r}_all_{alloc,free,lock_alloc,broadcast,scatter,gather,gather_all,exchange,permute,reduce*,prefix_*}"
     "|upc_{get,put}|upcr_{get,put}_{,nb_,nbi_}{,p}shared*|upcr_{nb,nbi}_mem*|upcr_{wait,try}_syncnb*"
     "|pgas_{get,put,memget,memput,barrier,sync}*|upcxx::{progress,barrier,rput,rget,future*::wait}"},

    {"OpenMP (Opari)", idle, openmp,
     "{,* (}{barrier,critical,ordered} enter/exit*|{,* (}taskwait begin/end*|{barrier,taskwait} \\[openmp]"
     "|implicit barrier*|omp_set_{,nest_}lock \\[openmp]"
     "|!$omp {,implicit ,i}barrier*|!$omp taskwait*|!$omp {critical,ordered}{, @*}"},
    {"OpenMP (Opari)", overhead, openmp | forks | own_time, "{,* (}parallel fork/join*"},
    // In its view by constructs, TAU times a task's body under this name too.
    {"OpenMP (Opari)", working, openmp | task, "task create begin/create end*"},
    {"OpenMP (Opari)", overhead, openmp | own_time, "{,* (}{,untied }task create *|!$omp create task*"},
    {"OpenMP (Opari)", working, openmp | task, "{,* (}{,untied }task begin/end*|!$omp task{, @*}"},
    {"OpenMP (Opari)", working, openmp, "* \\[openmp]|{,* (}parallel begin/end*|!$omp *"},

    // The kind of timer comes first in these names, and then the user's function.
    {"OpenMP (OMPT)", idle, openmp,
     "openmp_sync_region_{barrier,taskwait}*|openmp_mutex_waiting_*|openmp_idle*|openmp_wait_*"
     "|openmp_{barrier,implicit_barrier,explicit_barrier,taskwait,lock_wait}{,:*, *}"
     "|openmp_{atomic_region,critical_region,critical_section,ordered_region}_wait{,:*, *}"
     "|<omp {idle,*wait,*barrier}>"},
    {"OpenMP (OMPT)", idle, openmp | own_time, "openmp_thread_type_ompt_thread_worker"},
    {"OpenMP (OMPT)", any, 0, "openmp_thread_type_*"},
    {"OpenMP (OMPT)", overhead, openmp | forks | own_time, "openmp_parallel_region *", name, "openmp_implicit_task"},
    {"OpenMP (OMPT)", overhead, openmp | own_time,
     "openmp_sync_region_reduction*|openmp_{create,schedule,steal,suspend,finish}_task*|<omp overhead>"},
    {"OpenMP (OMPT)", working, openmp | task, "openmp_{task,execute_task}{,:*, *}"},
    {"OpenMP (OMPT)", working, openmp, "openmp_{implicit_task,parallel_region,work_,loop,sections,workshare}*"},

    // A thread that waits at a barrier may be handed a task through one of these.
    {"OpenMP", working, openmp,
     "*._omp_fn.*|*omp_outlined*|*omp_task_entry*|l_*_par_{region,loop,section,task}*|*$ck_l*|nv_*_f[0-9]*l[0-9]*"},
    {"OpenMP", working, openmp | library,
     "kmp{,c}_invoke_*task*|kmp_gomp_*microtask_wrapper|gomp_barrier_handle_tasks"},
    {"OpenMP", idle, 0, "{,kmp_api_}omp_set_{,nest_}lock{,_}"},

    {"OpenMP (GOMP)", idle, openmp,
     "{,kmp_api_}gomp_{barrier,taskwait,taskgroup_end,ordered_start,single_copy_start,atomic_start}*"
     "|{,kmp_api_}gomp_{critical_start,critical_name_start,doacross_wait,doacross_ull_wait}*"
     "|{,kmp_api_}gomp_{loop,sections}_end{,_cancel,_[0-9]*}"
     "|gomp_{team_barrier_wait,simple_barrier_wait,sem_wait,mutex_lock,ptrlock_get_slow,ordered_sync}*"
     "|gomp_set_{,nest_}lock_*"},
    {"OpenMP (GOMP)", idle, openmp | own_time, "gomp_thread_start"},
    {"OpenMP (GOMP)", overhead, openmp | forks | own_time, "gomp_{parallel,team_start,team_end}*"},
    {"OpenMP (GOMP)", overhead, openmp | own_time, "gomp_*"},

    {"OpenMP (LLVM, Intel)", idle, external, "kmp_launch_monitor"},
    {"OpenMP (LLVM, Intel)", idle, openmp,
     "kmpc_{barrier*,cancel_barrier,omp_taskwait*,omp_wait_deps,omp_taskwait_deps*,end_taskgroup,copyprivate*}"
     "|kmpc_{critical,critical_with_hint,ordered,set_lock,set_nest_lock,doacross_wait,reduce,end_reduce}"
     "|kmp_{barrier*,*_barrier,*_barrier_*,wait*,suspend*,task_team_wait,acquire_*lock*,yield,x86_pause}"
     "|kmp_{flag*::wait*,execute_tasks*}"},
    {"OpenMP (LLVM, Intel)", idle, openmp | own_time, "kmp_launch_{thread,worker}"},
    {"OpenMP (LLVM, Intel)", overhead, openmp | forks | own_time, "kmp{,c}_fork_call|kmp_api_gomp_parallel*"},
    {"OpenMP (LLVM, Intel)", overhead, openmp | own_time, "kmp{,c}_*"},

    {"pthreads", idle, 0,
     "pthread_{cond_*wait,barrier_wait,join,clockjoin,timedjoin,spin_lock}*"
     "|pthread_{mutex_{,timed,clock,cond_}lock,rwlock_{,timed,clock}{rd,wr}lock}*"
     "|{,new_}sem_{,timed,clock}wait{,_slow*}|lll_lock_wait*|futex_{,abstimed_}wait*"
     "|std::{,__1::}{condition_variable::wait*,thread::join,jthread::join,mutex::lock,barrier*::*wait}"},
    {"pthreads", idle, external, "\\[pthread] *lib{cuda,cupti,hsa-runtime64,amdhip64,ze_*}.so*"},
    {"pthreads", any, pthread_root, "\\[pthread] *"},
    {"TAU", any, thread_root, ".tau application"},
    {"Score-P", idle, external, "compute idle"},
    {"Score-P", overhead, 0, "trace buffer flush"},

    {"CUDA", idle, external | gpu_wait,
     "cuda{device,stream,event,thread}synchronize*|cu{ctx,stream,event}synchronize*"
     "|{context,device,stream,event} synchronize|<gpu sync>"},
    {"HIP", idle, external | gpu_wait, "hip{device,stream,event,ctx}synchronize*|hsa_{,amd_}signal_wait_*"},
    {"HIP", idle, external, "rocr::core::runtime::asynceventsloop"},
    {"Level Zero", idle, external | gpu_wait,
     "ze{commandqueue,commandlisthost,eventhost,fencehost,device}synchronize"},
    {"OpenCL, OpenACC", idle, external | gpu_wait, "cl{finish,waitforevents}|acc_wait{,_all}|goacc_wait"},

    {"C library", idle, external,
     "{poll,ppoll,select,pselect,epoll_wait,epoll_pwait,epoll_pwait2,sched_yield,pause,sigwait,sigsuspend}"
     "|{sleep,usleep,nanosleep,clock_nanosleep,wait,wait4,waitpid,waitid}{,_nocancel}", c_function},
    {"Linux", idle, external | preempted, "<preempted>"},
    {"Linux", idle, external | library, "<{blocked,not running}>"},
    {"Linux", any, library | follows_caller, "<{kernel,unsampled}>"},

    {"StarPU", idle, 0, "{idle,sleeping,waiting task,waiting all tasks}", worker_state},
    {"StarPU", overhead, 0,
     "{fetchinginput,pushingoutput,progressing,unpartitioning,overhead,blocked,scheduling,callback,hypervisor}"
     "|{initializing,deinitializing,parallel sync,building task,submit{,t}ing task,throttling task submission}"
     "|{decoding,preparing,post-processing} task for mpi", worker_state},
    {"StarPU", idle, 0, "starpu_{task_wait*,tag_wait*,data_acquire}"},
    {"StarPU", communication, 0, "starpu_mpi_{send,recv,wait,wait_for_all,barrier}"},

    {"SimGrid", communication, startup, "{action_,smpi_replay_run_}{init,finalize}"},
    {"SimGrid", communication, 0,
     "action_{send,isend,recv,irecv,sendrecv,test,testall,wait,waitall,waitany,barrier,bcast,reduce,allreduce}"
     "|action_{alltoall*,gather*,allgather*,scatter*,reducescatter,scan,exscan}", name, "computing"},
    {"SimGrid", communication, 0, "{kernel,gather,gatherv,allgather,allgatherv}", name,
     "{action_,smpi_replay_run_}*"},

    {"C library", any, library | follows_caller, "{syscall,clock_gettime,gettimeofday,futex*}"},
    {"C library", any, library,
     "{malloc,calloc,realloc,free,cfree,memalign,posix_memalign,aligned_alloc,brk,sbrk,mmap,munmap,madvise}"
     "|{memcpy,memmove,memset,memcmp,strlen,strcmp,exp,log,pow,sin,cos,sqrt,read,write,fread,fwrite}", c_function},
    {"C library", any, library,
     "int_{malloc,free,realloc,memalign}|{sysmalloc,systrim,malloc_consolidate,default_morecore}"
     "|{je,tc}_{malloc,free,calloc,realloc}|operator {new,delete}*|{for,f90}_{alloc,dealloc}*"
     "|{,w}mem{cpy,pcpy,move,set,cmp}_*{sse,avx,evex,erms}*|intel_*_mem{cpy,move,set}*|{ieee754,svml,gfortran}_*"
     "|{std,gnu_cxx}::*|{start_thread,clone,clone3,start_main,start_call_main}"
     "|{main,application} thread|<{program root,thread root,partial call paths,truncated}>"},

    {"MPI", communication, internal,
     "lib{mpi,mpich*,mpi{cxx,fort},mpi_{mpifh,usempi*,cxx,f77,f90,cray,gnu*,intel*,nvidia*,ibm*}}.so*"
     "|lib{open-pal,open-rte,pmix,pmi,pmi2,ucp,uct*,ucs,ucc,fabric,psm2,psm_infinipath,hcoll}.so*"
     "|mca_{btl,coll,mtl,osc,pml,pmix}_*.so", module},
    {"NCCL, RCCL", communication, internal, "lib{nccl,rccl}.so*", module},
    // Without symbols, what a thread does for long in an OpenMP runtime is to spin.
    {"OpenMP", idle, openmp | own_time, "lib{gomp,omp,iomp5}{.so,-}*", unnamed_in_module},
    {"OpenMP", overhead, own_time, "lib{gomp,omp,iomp5}{.so,-}*", module},
    {"C library", any, library,
     "lib{c,m,mvec,pthread,rt,dl,stdc++,c++,gcc_s,gfortran,quadmath,imf,svml,intlc,ifcore*}{.so,-[0-9]}*"
     "|ld{-*,64.so*}|*vdso*|lib{tcmalloc*,jemalloc,tbbmalloc*,mimalloc}.so*", module},
    {"Numerical and I/O libraries", any, library,
     "lib{blas,cblas,openblas*,blis*,lapack,flame,mkl_*,sci_*,essl*,armpl*,scalapack*,fftw3*,gsl}.so*"
     "|lib{hdf5*,netcdf*,pnetcdf,z,cuda,cudart,cublas*,cufft,amdhip64,hsa-runtime64,ze_*}.so*", module},
  };
}
// clang-format on

}  // namespace

std::span<const RuntimeRule> runtime_rules() {
  static const std::vector<RuntimeRule> rules = all_runtime_rules();
  return rules;
}

bool is_gpu_metric_name(std::string_view metric) {
  constexpr std::array<std::string_view, 11> families{"GPU",   "GKER", "GMEM",  "GMSET", "GXCOPY", "GICOPY",
                                                      "GSYNC", "GINS", "GSAMP", "GGMEM", "GLMEM"};
  return std::ranges::any_of(families, [&](std::string_view family) { return metric.starts_with(family); });
}

}  // namespace perfvault
