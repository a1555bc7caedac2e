#include "analysis/causes/software/libraries.h"

#include "base/text/lines.h"
#include "query/own_code.h"

/* Each text lists patterns, between spaces. In one, * is any text and {a,b} is either. They match
 * names without template arguments, generics or traits, without leading underscores or glibc's
 * prefixes, and with _ for a space. The first row that matches counts. */
// clang-format off
#define SEQUENCE "{vector,deque,list,forward_list,valarray}"
#define TREE "{map,multimap,set,multiset,_Rb_tree,__tree}"
#define TABLE_OF_HASHES "{unordered_map,unordered_multimap,unordered_set,unordered_multiset,_Hashtable,__hash_table}"
#define STRING "{basic_string,string}"
#define STRING_STREAM "{basic_stringstream,basic_istringstream,basic_ostringstream,basic_stringbuf}"
#define FILE_STREAM "{basic_fstream,basic_ifstream,basic_ofstream,basic_filebuf}"
#define MATHS "{sin,cos,tan,sincos,asin,acos,atan,atan2,sinh,cosh,tanh,exp,exp2,expm1,log,log2,log10,log1p,erf,erfc,lgamma,tgamma,cbrt,cexp}"
#define MALLOC "{malloc,calloc,memalign,aligned_alloc,posix_memalign,int_malloc,operator_new*} {je,tc,mi}_{malloc,calloc,new}*"
#define FREE "{free,cfree,int_free,operator_delete*} {je,tc,mi}_{free,delete}*"

static const struct {
    enum habit habit;
    const char *patterns;
} calls[] = {
    /* libstdc++ and libc++ */
    {HABIT_THROW, "cxa_{throw,rethrow,allocate_exception,free_exception,begin_catch,end_catch} Unwind_{Resume*,RaiseException}"
                  " gxx_personality* std::__throw_* std::{rethrow,make}_exception* std::*{_error,exception,out_of_range,invalid_argument}::*"},
    {HABIT_CHECKED_BUILD, "gnu_debug::* std::__debug::* {asan,tsan,msan,ubsan,sanitizer}{_,::}* mcount mcount_internal cyg_profile_func_*"},
    {HABIT_COMPILE, "std::basic_regex::{basic_regex,~basic_regex,assign,_M_compile,__parse*,__init} std::__detail::_Compiler::*"},
    {HABIT_MATCH, "std::regex_{match,search,replace} std::regex_{token_,}iterator::* std::__detail::{__regex_algo_impl,_Executor::*}"
                  " std::basic_regex::__{search,match_at_start*}"},
    {HABIT_STREAM, "std::" STRING_STREAM "::{basic_*,~basic_*,str} std::{basic_ios,ios_base}::{init,_M_init,ios_base,~ios_base}"},
    {HABIT_OPEN, "std::" FILE_STREAM "::{basic_*,~basic_*,open,close} std::__basic_file::{open,close}"},
    {HABIT_SEED, "std::random_device::* std::mersenne_twister_engine::{mersenne_twister_engine,seed,__seed} std::seed_seq::*"
                 " std::{discrete,piecewise_*}_distribution::{*_distribution,param_type::*} std::locale::_Impl::_Impl"},
    {HABIT_RANDOM, "std::mersenne_twister_engine::* std::*_distribution::operator() std::generate_canonical"},
    {HABIT_SPAWN, "std::{thread::thread,thread::_M_start_thread,jthread::jthread,async}"},
    {HABIT_ASK, "std::chrono::*_clock::now std::{__fs::,}filesystem::{exists,status,__status,file_size,is_*,canonical,current_path}"
                " std::thread::hardware_concurrency"},
    {HABIT_FLUSH, "std::{endl,flush} std::{basic_,}ostream::flush std::basic_filebuf::sync"},
    {HABIT_PIECES, "std::{basic_,}{i,o}stream::{get,put,peek,read,write} std::{i,o}streambuf_iterator::*"},
    {HABIT_NEEDED, "std::getline std::{basic_,}istream::{getline,ignore}"},
    {HABIT_FORMAT, "std::{operator<<,__ostream_insert,__put_character_sequence,to_string,to_wstring,format,vformat,num_put::*}"
                   " std::{basic_,}ostream::{_M_insert,operator<<} gnu_cxx::__to_xstring"},
    {HABIT_PARSE, "std::{operator>>,sto{i,l,ll,ul,ull,f,d,ld},num_get::*} std::{basic_,}istream::{operator>>,_M_extract} std::istream_iterator::*"},
    {HABIT_CAST, "dynamic_cast std::{dynamic_pointer_cast,any_cast,type_info::operator*} cxxabiv1::*"},
    {HABIT_LOCK, "std::{mutex,recursive_mutex,shared_mutex}::{lock*,unlock*} std::{lock_guard,unique_lock,scoped_lock,shared_lock}::*"},
    {HABIT_RELEASE, "std::_Sp_counted_*::_M_{dispose,destroy,release_last_use*} std::__shared_ptr_{emplace,pointer}::__on_zero*"},
    {HABIT_REFERENCE_COUNT, "std::{shared_ptr,__shared_ptr,weak_ptr,__weak_ptr}::{*shared_ptr,*weak_ptr,operator=,lock}"
                            " std::{__shared_count,__shared_weak_count,_Sp_counted_base}::* std::enable_shared_from_this::*"},
    {HABIT_ALLOCATE, "std::{make_shared,allocate_shared,make_unique} std::{allocator_traits,allocator,__new_allocator}::allocate"
                     " std::" SEQUENCE "::{vector,deque,list,forward_list,valarray}"},
    {HABIT_RELEASE, "std::*::~* std::{_Destroy,default_delete::*} std::{" SEQUENCE "," TREE "," TABLE_OF_HASHES "}::clear"
                    " std::_Rb_tree::_M_erase std::__tree::destroy"},
    {HABIT_JOIN, "std::operator+"},
    {HABIT_SUBSTRING, "std::" STRING "::substr"},
    {HABIT_COPY, "std::" STRING "::{basic_string,_M_construct*,_M_assign,__init*,__assign_no_alias}"
                 " std::{_Rb_tree::_M_copy,_Hashtable::_M_assign*,__tree::__assign_multi,uninitialized_copy,__uninitialized_copy_a}"
                 " std::__uninitialized_allocator_copy* std::_Function_base::_Base_manager::_M_{clone,create} std::__function::__func::__clone"},
    {HABIT_GROW, "std::{vector,deque," STRING "}::{_M_realloc_*,_M_default_append,_M_mutate,reserve,shrink_to_fit,"
                 "__*_back_slow_path,__append,__grow_by*}"},
    {HABIT_SHIFT, "std::{vector,deque," STRING "}::{erase,_M_erase,replace,insert,emplace,_M_insert_aux,_M_insert_rval,__erase_external*} std::rotate"},
    {HABIT_NEEDED, "std::" STRING "::{append,_M_append,operator+=,push_back,assign,_M_replace*,*find*,resize}"
                   " std::basic_string_view::*find* std::{lower,upper}_bound std::binary_search std::{push,pop,make}_heap"
                   " std::{nth_element,partial_sort,remove_if,erase_if,all_of} std::priority_queue::* std::{to,from}_chars"},
    {HABIT_REHASH, "std::_Hashtable::_M_rehash* std::__hash_table::__{do_,}rehash*"},
    {HABIT_NODES, "std::_Rb_tree_{in,de}crement std::{_Rb_tree_*iterator,__tree_*iterator,__map_*iterator,_List_*iterator,__list_*iterator,"
                  "_Fwd_list_*iterator,__forward_list_*iterator}::operator{++,--} std::__tree_{next,prev}_iter std::list::{remove*,sort}"},
    {HABIT_ORDERED_TREE, "std::{,multi}{map,set}::{lower,upper}_bound"},
    {HABIT_TREE, "std::" TREE "::* std::_Rb_tree_{insert_and_rebalance,rebalance_for_erase}"},
    {HABIT_HASH, "std::" TABLE_OF_HASHES "::* std::__detail::{_Map_base,_Insert*}::*"},
    {HABIT_SEARCH, "std::{find,find_if,__find_if,any_of,none_of,count,remove} std::ranges::__{find,find_if,any_of,count}_fn::*"},
    {HABIT_REDUCE, "std::{accumulate,reduce,count_if}"},
    {HABIT_EXTREME, "std::{,__}{max,min,minmax}_element"},
    {HABIT_SORT, "std::{sort,stable_sort,__sort,__stable_sort,__introsort*,__insertion_sort*,__final_insertion_sort} std::ranges::__sort_fn::*"},
    {HABIT_COMPARE, "std::operator{==,!=} std::{" STRING ",basic_string_view}::compare"},
    {HABIT_INDIRECT, "std::function::operator() std::_Function_handler::_M_invoke std::__function::__func::operator()"},
    {HABIT_BLOCK_COPY, "std::{copy,copy_n,__copy_move*}"},
    {HABIT_CLEAR, "std::{fill,fill_n} std::vector::{_M_fill_assign,_M_fill_initialize}"},

    /* Rust */
    {HABIT_THROW, "{std,core}::panicking::{panic,panic_{fmt,display,with_hook,handler*,bounds_check},begin_panic*,rust_panic*,*::cleanup} std::panic::resume_unwind std::backtrace::Backtrace::*"},
    {HABIT_REFERENCE_COUNT, "alloc::{sync::Arc,rc::Rc}::{clone,drop} alloc::{sync,rc}::Weak::{upgrade,drop}"},
    {HABIT_RELEASE, "alloc::{sync::Arc,rc::Rc}::drop_slow {alloc,hashbrown}::*::drop alloc::alloc::{dealloc,Global::deallocate}"},
    {HABIT_COPY, "{alloc,std::collections,hashbrown}::*::{clone,clone_from} *::{to_vec,to_vec_in,to_owned,into_owned}"
                 " {str,alloc::string::String}::{spec_to_string,from} *::to_{lower,upper}case"},
    {HABIT_JOIN, "alloc::{str,slice}::{join*,concat,repeat,replace} [*]::{join,concat}"},
    {HABIT_REHASH, "hashbrown::raw::*::reserve_rehash*"},
    {HABIT_GROW, "alloc::raw_vec::*{grow_one,grow_amortized,grow_exact,do_reserve_and_handle,finish_grow}"},
    {HABIT_ALLOCATE, "alloc::{boxed::Box,sync::Arc,rc::Rc}::new alloc::vec::from_elem alloc::{raw_vec,vec,string}::*with_capacity*"
                     " alloc::alloc::{alloc,alloc_zeroed,exchange_malloc}"},
    {HABIT_SHIFT, "alloc::{vec::Vec,string::String}::{remove,insert,insert_str,insert_mut} {core::slice,[*]}::rotate_{left,right}"},
    {HABIT_ORDERED_TREE, "alloc::collections::btree::*::BTree{Map,Set}::{range*,first*,last*,pop_*}"},
    {HABIT_TREE, "alloc::collections::btree::{map::BTreeMap,set::BTreeSet,search,map::entry}::*"},
    {HABIT_HASH, "std::collections::hash::{map::HashMap,set::HashSet,map::*Entry}::* hashbrown::{map::HashMap,rustc_entry}::*"
                 " core::hash::{BuildHasher::hash_one,sip::*}"},
    {HABIT_NODES, "alloc::collections::linked_list::Iter*::next"},
    {HABIT_SEARCH, "{core::slice,[*],alloc::collections::*{VecDeque,LinkedList}}::contains core::slice::iter::Iter{,Mut}::{position,find,any}"
                   " core::iter::traits::iterator::Iterator::{position,find,any}"},
    {HABIT_MEASURE, "core::str::{iter::Chars::{count,advance_by},count::*count_chars}"},
    {HABIT_REDUCE, "core::iter::traits::iterator::Iterator::{sum,count}"},
    {HABIT_EXTREME, "core::iter::traits::iterator::Iterator::{max,min,max_by*,min_by*}"},
    {HABIT_SORT, "{alloc::slice,core::slice,[*]}::{sort,sort_by*,sort_unstable*,stable_sort} core::slice::sort::{stable,unstable,shared}::*"},
    {HABIT_COMPARE, "{alloc::string::String,str,core::str::traits}::{eq,ne}"},
    {HABIT_NEEDED, "alloc::{vec::Vec,string::String}::{push_str,extend*,append*,spec_extend} core::str::pattern::* *::{read_line,read_until}"
                   " core::iter::traits::iterator::Iterator::{nth,advance_by}"},
    {HABIT_OPEN, "std::fs::{File::open,File::create,OpenOptions::*open,read,read_to_string,write,read::inner,read_to_string::inner}"},
    {HABIT_ASK, "std::{env::{var,var_os,_var*,args,current_dir},time::*::{now,elapsed},fs::metadata,path::Path::{exists,is_*}}"
                " std::thread::*available_parallelism"},
    {HABIT_SPAWN, "std::thread::*{spawn,spawn_unchecked*} std::process::Command::*"},
    {HABIT_FLUSH, "std::io::{buffered::*Writer,stdio::Stdout*}::flush"},
    {HABIT_FORMAT, "alloc::fmt::format{,::*} core::fmt::write {i,u,f}{8,16,32,64,128,size}::{spec_to_string,fmt} std::io::stdio::_{e,}print"},
    {HABIT_WAKE, "std::sync::{mpsc::{Sender,SyncSender}::send,*Condvar::notify_*}"},
    {HABIT_PIECES, "std::io::Bytes::next"},
    {HABIT_LOCK, "std::sync::*{Mutex,RwLock}::{lock,read,write} std::sync::*Guard::drop"},

    /* libgfortran */
    {HABIT_OPEN, "gfortran_st_{open,close,inquire}"},
    {HABIT_FLUSH, "gfortran_{st_flush,flush_*}"},
    {HABIT_FORTRAN_IO, "gfortran_{st_read*,st_write*,transfer_*}"},
    {HABIT_TEMPORARY, "gfortran_{internal_pack,internal_unpack,cshift,eoshift,spread,reshape,pack,unpack,transpose}*"},
    {HABIT_JOIN, "gfortran_{string_trim,concat_string,adjustl,adjustr}*"},
    {HABIT_MEASURE, "gfortran_string_len_trim*"},
    {HABIT_COMPARE, "gfortran_{compare_string,select_string}*"},
    {HABIT_SEARCH, "gfortran_{,m,s}findloc*"},
    {HABIT_REDUCE, "gfortran_{sum,maxval,minval,maxloc,minloc,count}*"},
    {HABIT_SEED, "gfortran_random_seed*"},
    {HABIT_RANDOM, "gfortran_{random_r*,rand,irand}"},
    {HABIT_ASK, "gfortran_{system_clock,cpu_time,date_and_time,get_environment_variable}*"},
    {HABIT_POWER, "gfortran_pow_*"},
    {HABIT_NEEDED, "gfortran_*"},

    /* The C library, and the compiler's own */
    {HABIT_ALLOCATE, MALLOC " mmap{,64}"},
    {HABIT_RELEASE, FREE " munmap"},
    {HABIT_GROW, "realloc reallocarray mremap"},
    {HABIT_COPY, "str{,n}dup"},
    {HABIT_SHIFT, "memmove"},
    {HABIT_BLOCK_COPY, "{memcpy,memmove,mempcpy,strcpy,stpcpy}*"},
    {HABIT_CLEAR, "{memset,bzero,explicit_bzero,strncpy}*"},
    {HABIT_MEASURE, "{strlen,strnlen,wcslen,strcat,strncat,mbstowcs}*"},
    {HABIT_COMPARE, "{strcmp,strncmp,strcasecmp,strncasecmp}*"},
    {HABIT_COMPARE_BYTES, "{memcmp,bcmp}*"},
    {HABIT_SEARCH, "lfind lsearch"},
    {HABIT_TREE, "tsearch tfind tdelete"},
    {HABIT_SORT_BY_POINTER, "qsort qsort_r msort_with_tmp*"},
    {HABIT_COMPILE, "regcomp regfree"},
    {HABIT_MATCH, "regexec fnmatch"},
    {HABIT_SEED, "srand srandom{,_r} setlocale newlocale iconv_open"},
    {HABIT_RANDOM, "rand rand_r random {d,l,m,e}rand48"},
    {HABIT_OPEN, "{fopen,open,openat}{,64} fclose close opendir closedir dlopen dlclose"},
    {HABIT_ASK, "{getenv,secure_getenv,sysconf,getpid,getppid,getuid,getcwd,gethostname,uname,getrusage,access,realpath,dlsym}"
                " {,f,l}stat{,64,at,at64,x} getpw{uid,nam}* getaddrinfo {localtime,mktime,tzset}{,_r} tz_convert"
                " {,vdso_}{clock_gettime,gettimeofday,time} clock"},
    {HABIT_SPAWN, "pthread_create* {,v}fork system popen posix_spawn*"},
    {HABIT_FLUSH, "fflush{,_unlocked} fsync fdatasync"},
    {HABIT_TRANSFER, "{read,write}{,v,_nocancel} p{read,write}{,64} send{,to,msg} recv{,from,msg} lseek{,64} llseek buffered_vfprintf"},
    {HABIT_FORMAT, "{,v}{,f,s,sn,as,d}printf{,_chk,_internal} strftime{,_l}"},
    {HABIT_PARSE, "{,v}{,f,s}scanf{,_internal} strto{d,f,ld}{,_l,_internal,_l_internal} ato{f,i,l,ll} strto{l,ll,ul,ull}{,_l_internal,_internal} strptime"},
    {HABIT_PIECES, "{,f}{get,put}c {get,put}char f{read,write}{,_unlocked} fseek{,o}"},
    {HABIT_NEEDED, "bsearch fgets getline getdelim {,f}puts {strstr,str{,r}chr,mem{,r}chr,memmem,strpbrk,strcoll,strtok,strspn,strcspn}*"},
    {HABIT_CHARACTER, "to{lower,upper} tow{lower,upper} is{,w}{alpha,digit,alnum,space,upper,lower,punct} ctype_*_loc mbrtowc"},
    {HABIT_LOCK, "pthread_{mutex,rwlock}_{lock,unlock,rdlock,wrlock}*"},
    {HABIT_WAKE, "pthread_cond_{signal,broadcast}* sem_post*"},
    {HABIT_POWER, "{,ieee754_}{pow,fmod,hypot,cpow,cabs,ldexp,scalbn}{,f,l}{,_fma,_finite,_compat} ZGV*v_pow* powi{d,s}f2 {add,sub,mul,div}tf3"},
    {HABIT_MATHS, "{,ieee754_}" MATHS "{,f,l}{,_fma,_finite,_compat} ZGV*v_" MATHS "{,f}{,_*}"},
    {HABIT_LONG_DIVISION, "{,u}{div,mod,divmod}{t,d}i{3,4}"},
    {HABIT_FALLBACK_CODE, "popcount{d,s}i2 {mul,div}{d,s}c3 {floor,ceil,trunc,rint,nearbyint,fma}{,f}{,_sse41,_fma3}"},

    /* The kernel */
    {HABIT_FAULT, "[kernel] *page_fault el0_da"},
};

static const char always_inlined[] =
    "std::{move,forward,min,max,__addressof,addressof,__niter_base,__to_address} gnu_cxx::{__normal_iterator::*,operator{!=,==}}"
    " std::__wrap_iter::* std::{vector,array}::{operator[],size,begin,end}"
    " core::{iter::range::*next,slice::iter::Iter::next,ptr::non_null::*,*precondition_check} usize::{index,index_mut,forward_unchecked}";
// clang-format on

/* The end of the alternative that starts at `at`, within braces. */
static const char *alternative_end(const char *at)
{
    for (int depth = 0; depth || (*at != ',' && *at != '}'); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static bool matches(const char *pattern, const char *name)
{
    for (;; pattern++) {
        switch (*pattern) {
        case '\0':
        case ' ':
            return !*name;
        case '*':
            for (; !matches(pattern + 1, name); name++)
                if (!*name)
                    return false;
            return true;
        case '{':
            for (; *pattern != '}'; pattern = alternative_end(pattern + 1))
                if (matches(pattern + 1, name))
                    return true;
            return false;
        case ',':
            while (*pattern != '}')
                pattern = alternative_end(pattern + 1);
            break;
        case '}':
            break;
        default:
            if (*pattern != (*name == ' ' ? '_' : *name))
                return false;
            name++;
        }
    }
}

static bool matches_any(const char *patterns, const char *name)
{
    static const char *const prefixes[] = {"_",    "GI_",     "libc_",  "IO_",
                                           "new_", "isoc99_", "isoc23_"};
    for (size_t i = 0; i < LENGTH(prefixes);)
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]), i = 0;
        else
            i++;
    for (const char *at = patterns; at; at = strchr(at, ' '))
        if (matches(at += *at == ' ', name))
            return true;
    return false;
}

enum habit habit_of_name(const char *name)
{
    AUTO_FREE char *plain = name_plain(name);
    /* Iterators, numbers and times have these operators too. */
    if (matches_any("std::operator{+,==,!=}", plain) &&
        (!strstr(name, "<char") || strstr(name, "_iter") || strstr(name, "pair<")))
        return HABIT_NONE;
    for (size_t i = 0; i < LENGTH(calls); i++)
        if (matches_any(calls[i].patterns, plain))
            return calls[i].habit;
    return HABIT_NONE;
}

bool name_is_allocator(const char *name)
{
    return matches_any(MALLOC " " FREE " realloc", name);
}

bool name_wraps_allocator(const char *name)
{
    return matches_any("*{m,M,c,C,re,Re,z,Z,p}alloc* *{free,Free,strdup}", name);
}

bool name_is_maths(const char *name)
{
    return matches_any(MATHS "{,f,l} pow{,f,l,i} ln sin_cos", name);
}

bool name_is_slight(const char *name)
{
    return matches_any(
        "if for while switch sizeof sqrt{,f} {,f}abs size len length c_str data "
        "{,c}begin {,c}end iter as_* real dble int double float mod {,f}{min,max}{,f} black_box",
        name);
}

bool name_clones_object(const char *name)
{
    return *name == '<' && text_ends_with(name, "Clone>::clone") &&
           !matches_any("<{{i,u,f}{8,16,32,64,128,size},bool,char}_as_* <&*", name);
}

bool name_prepares(const char *name)
{
    return matches_any("{make,build,init,create,load,fill,{,pre}compute,generate,set{,_}up,prepare,"
                       "parse_config,read_config,sieve}*",
                       name);
}

bool name_takes_lock(const char *name)
{
    AUTO_FREE char *plain = name_plain(name);
    return habit_of_name(name) == HABIT_LOCK ||
           matches_any("lll_{lock,unlock}_* pthread_spin_{,un}lock GOMP_{critical,atomic}_* "
                       "kmpc_{end_,}critical* omp_{un,}set_{nest_,}lock "
                       "std::sys::*{Mutex,RwLock}::{*_contended,wake*}",
                       plain);
}

bool name_synchronises(const char *name)
{
    AUTO_FREE char *plain = name_plain(name);
    return name_takes_lock(name) ||
           matches_any("pthread_cond_* sem_{,timed}wait* sem_post* std::condition_variable::* "
                       "std::sync::{mpsc,mpmc}::* std::*Condvar::* std::thread::{park*,*::unpark}",
                       plain);
}

bool name_hashes(const char *name)
{
    return strstr(name, "_Hash_bytes") || strstr(name, "_M_hash_code") ||
           strstr(name, "string_hash") || strstr(name, "cityhash") || strstr(name, "hash_one") ||
           strstr(name, "::sip::");
}

bool name_converts_digits(const char *name)
{
    return matches_any("printf_fp* mpn_* hack_digit itoa* str_to_mpn* strto{d,f,l,ul}_l_internal "
                       "*core::{num::flt2dec,num::dec2flt,fmt::num}::* *::pad_integral",
                       name);
}

bool name_reduces_array(const char *name)
{
    return matches_any("sum product norm2 dot_product {max,min}{val,loc}", name);
}

bool name_handles_text(const char *name)
{
    return strstr(name, "basic_string") || strstr(name, "string::String") ||
           strstr(name, "write_str") || strstr(name, "memcmp") || strstr(name, "_Hash_bytes");
}

bool name_has_text_keys(const char *name)
{
    const char *key = strchr(name, '<');
    return key && matches_any("<std::{,__cxx11::,__1::}basic_string<*", key);
}

bool name_is_always_inlined(const char *name)
{
    AUTO_FREE char *plain = name_plain(name);
    return matches_any(always_inlined, plain);
}
