#include "schema/rules/mpi_functions.hpp"

#include <unordered_set>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The functions of MPI 1 to 4.1, less "MPI_".
constexpr std::string_view standard_names =
    "abort accumulate add_error_class add_error_code add_error_string address aint_add aint_diff "
    "allgather allgather_init allgatherv allgatherv_init alloc_mem allreduce allreduce_init alltoall "
    "alltoall_init alltoallv alltoallv_init alltoallw alltoallw_init attr_delete attr_get attr_put "
    "barrier barrier_init bcast bcast_init bsend bsend_init buffer_attach buffer_detach buffer_flush "
    "buffer_iflush cancel cart_coords cart_create cart_get cart_map cart_rank cart_shift cart_sub "
    "cartdim_get close_port comm_accept comm_attach_buffer comm_call_errhandler comm_compare comm_connect "
    "comm_create comm_create_errhandler comm_create_from_group comm_create_group comm_create_keyval "
    "comm_delete_attr comm_detach_buffer comm_disconnect comm_dup comm_dup_with_info comm_flush_buffer "
    "comm_free comm_free_keyval comm_get_attr comm_get_errhandler comm_get_info comm_get_name "
    "comm_get_parent comm_group comm_idup comm_idup_with_info comm_iflush_buffer comm_join comm_rank "
    "comm_remote_group comm_remote_size comm_set_attr comm_set_errhandler comm_set_info comm_set_name "
    "comm_size comm_spawn comm_spawn_multiple comm_split comm_split_type comm_test_inter compare_and_swap "
    "dims_create dist_graph_create dist_graph_create_adjacent dist_graph_neighbors "
    "dist_graph_neighbors_count errhandler_create errhandler_free errhandler_get errhandler_set "
    "error_class error_string exscan exscan_init f_sync_reg fetch_and_op file_call_errhandler file_close "
    "file_create_errhandler file_delete file_get_amode file_get_atomicity file_get_byte_offset "
    "file_get_errhandler file_get_group file_get_info file_get_position file_get_position_shared "
    "file_get_size file_get_type_extent file_get_view file_iread file_iread_all file_iread_at "
    "file_iread_at_all file_iread_shared file_iwrite file_iwrite_all file_iwrite_at file_iwrite_at_all "
    "file_iwrite_shared file_open file_preallocate file_read file_read_all file_read_all_begin "
    "file_read_all_end file_read_at file_read_at_all file_read_at_all_begin file_read_at_all_end "
    "file_read_ordered file_read_ordered_begin file_read_ordered_end file_read_shared file_seek "
    "file_seek_shared file_set_atomicity file_set_errhandler file_set_info file_set_size file_set_view "
    "file_sync file_write file_write_all file_write_all_begin file_write_all_end file_write_at "
    "file_write_at_all file_write_at_all_begin file_write_at_all_end file_write_ordered "
    "file_write_ordered_begin file_write_ordered_end file_write_shared finalize finalized free_mem gather "
    "gather_init gatherv gatherv_init get get_accumulate get_address get_count get_elements "
    "get_elements_x get_hw_resource_info get_library_version get_processor_name get_version graph_create "
    "graph_get graph_map graph_neighbors graph_neighbors_count graphdims_get grequest_complete "
    "grequest_start group_compare group_difference group_excl group_free group_from_session_pset "
    "group_incl group_intersection group_range_excl group_range_incl group_rank group_size "
    "group_translate_ranks group_union iallgather iallgatherv iallreduce ialltoall ialltoallv ialltoallw "
    "ibarrier ibcast ibsend iexscan igather igatherv improbe imrecv ineighbor_allgather "
    "ineighbor_allgatherv ineighbor_alltoall ineighbor_alltoallv ineighbor_alltoallw info_create "
    "info_create_env info_delete info_dup info_free info_get info_get_nkeys info_get_nthkey "
    "info_get_string info_get_valuelen info_set init init_thread initialized intercomm_create "
    "intercomm_create_from_groups intercomm_merge iprobe irecv ireduce ireduce_scatter "
    "ireduce_scatter_block irsend is_thread_main iscan iscatter iscatterv isend isendrecv "
    "isendrecv_replace issend keyval_create keyval_free lookup_name mprobe mrecv neighbor_allgather "
    "neighbor_allgather_init neighbor_allgatherv neighbor_allgatherv_init neighbor_alltoall "
    "neighbor_alltoall_init neighbor_alltoallv neighbor_alltoallv_init neighbor_alltoallw "
    "neighbor_alltoallw_init op_commutative op_create op_free open_port pack pack_external "
    "pack_external_size pack_size parrived pcontrol pready pready_list pready_range precv_init probe "
    "psend_init publish_name put query_thread raccumulate recv recv_init reduce reduce_init reduce_local "
    "reduce_scatter reduce_scatter_block reduce_scatter_block_init reduce_scatter_init register_datarep "
    "remove_error_class remove_error_code remove_error_string request_free request_get_status "
    "request_get_status_all request_get_status_any request_get_status_some rget rget_accumulate rput "
    "rsend rsend_init scan scan_init scatter scatter_init scatterv scatterv_init send send_init sendrecv "
    "sendrecv_replace session_attach_buffer session_call_errhandler session_create_errhandler "
    "session_detach_buffer session_finalize session_flush_buffer session_get_errhandler session_get_info "
    "session_get_nth_pset session_get_num_psets session_get_pset_info session_iflush_buffer session_init "
    "session_set_errhandler sizeof ssend ssend_init start startall status_get_error status_get_source "
    "status_get_tag status_set_cancelled status_set_elements status_set_elements_x status_set_error "
    "status_set_source status_set_tag t_category_changed t_category_get_categories t_category_get_cvars "
    "t_category_get_events t_category_get_index t_category_get_info t_category_get_num "
    "t_category_get_num_events t_category_get_pvars t_cvar_get_index t_cvar_get_info t_cvar_get_num "
    "t_cvar_handle_alloc t_cvar_handle_free t_cvar_read t_cvar_write t_enum_get_info t_enum_get_item "
    "t_event_callback_get_info t_event_callback_set_info t_event_copy t_event_get_index t_event_get_info "
    "t_event_get_num t_event_get_source t_event_get_timestamp t_event_handle_alloc t_event_handle_free "
    "t_event_handle_get_info t_event_handle_set_info t_event_read t_event_register_callback "
    "t_event_set_dropped_handler t_finalize t_init_thread t_pvar_get_index t_pvar_get_info t_pvar_get_num "
    "t_pvar_handle_alloc t_pvar_handle_free t_pvar_read t_pvar_readreset t_pvar_reset "
    "t_pvar_session_create t_pvar_session_free t_pvar_start t_pvar_stop t_pvar_write t_source_get_info "
    "t_source_get_num t_source_get_timestamp test test_cancelled testall testany testsome topo_test "
    "type_commit type_contiguous type_create_darray type_create_f90_complex type_create_f90_integer "
    "type_create_f90_real type_create_hindexed type_create_hindexed_block type_create_hvector "
    "type_create_indexed_block type_create_keyval type_create_resized type_create_struct "
    "type_create_subarray type_delete_attr type_dup type_extent type_free type_free_keyval type_get_attr "
    "type_get_contents type_get_envelope type_get_extent type_get_extent_x type_get_name "
    "type_get_true_extent type_get_true_extent_x type_get_value_index type_hindexed type_hvector "
    "type_indexed type_lb type_match_size type_set_attr type_set_name type_size type_size_x type_struct "
    "type_ub type_vector unpack unpack_external unpublish_name wait waitall waitany waitsome win_allocate "
    "win_allocate_shared win_attach win_call_errhandler win_complete win_create win_create_dynamic "
    "win_create_errhandler win_create_keyval win_delete_attr win_detach win_fence win_flush win_flush_all "
    "win_flush_local win_flush_local_all win_free win_free_keyval win_get_attr win_get_errhandler "
    "win_get_group win_get_info win_get_name win_lock win_lock_all win_post win_set_attr "
    "win_set_errhandler win_set_info win_set_name win_shared_query win_start win_sync win_test win_unlock "
    "win_unlock_all win_wait wtick wtime ";

const std::unordered_set<std::string_view>& standard_functions() {
  static const auto functions = [] {
    std::unordered_set<std::string_view> set;
    for (std::size_t first = 0, end = 0; first < standard_names.size(); first = end + 1) {
      end = standard_names.find(' ', first);
      set.insert(standard_names.substr(first, end - first));
    }
    return set;
  }();
  return functions;
}

}  // namespace

std::string mpi_function(std::string_view short_name) {
  if (short_name.starts_with('P') || short_name.starts_with('p')) short_name.remove_prefix(1);
  if (lower_case(short_name.substr(0, 4)) != "mpi_") return {};
  std::string name = lower_case(short_name.substr(4));
  name.erase(name.find_last_not_of('_') + 1);
  // Handle conversions exist for every kind of handle.
  if (name.ends_with("_c2f") || name.ends_with("_f2c")) return name;
  // The Fortran bindings' and the large-count variants' suffixes.
  for (const std::string_view suffix : {"_f08ts", "_f08", "_fts", "_f", "_c"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return standard_functions().contains(name) ? name : std::string();
}

}  // namespace perfvault
