// Calls that the host cannot run. Each is in the one form that SPIR-V gives back.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable

kernel void images(global float4 *o, global int *n, read_only image2d_t plane, write_only image2d_array_t layers,
                   read_only image2d_depth_t depths, read_write image1d_buffer_t line, read_only image3d_t volume, sampler_t given) {
    const sampler_t fixed = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    o[0] = read_imagef(plane, fixed, o->xy) + read_imagef(plane, given, o->xy, o->z) + read_imagef(volume, given, *o, o[1], o[2]);
    o->x = read_imagef(depths, given, (int2)*n) + read_imagei(line, *n).x + read_imageui(volume, (int4)*n).y + read_imageh(line, *n).z;
    write_imageui(layers, (int4)*n, (uint4)1);
    write_imagef(line, *n, *o);
    n[0] = get_image_width(line) + get_image_channel_order(plane) + get_image_channel_data_type(plane) + get_image_num_mip_levels(plane);
    n[1] = get_image_width(layers) + get_image_height(layers) + get_image_array_size(layers);
}

kernel void pipes(global int *n, read_only pipe int from, write_only pipe float4 to) {
    float4 packet = read_pipe(from, n);
    reserve_id_t own = work_group_reserve_write_pipe(to, 2), other = reserve_read_pipe(from, 1);
    if (is_valid_reserve_id(own)) write_pipe(to, own, 0, &packet);
    sub_group_commit_write_pipe(to, own);
    commit_read_pipe(from, other);
    n[1] = get_pipe_num_packets(from) + get_pipe_max_packets(to);
}

kernel void memory(global int *n, local float4 *near, global float4 *far, global half *h, global atomic_flag *flag, global atomic_float *sum) {
    event_t copied = async_work_group_copy(near, far, 4, 0);
    copied = async_work_group_strided_copy(far, near, 4, 3, copied);
    wait_group_events(1, &copied);
    prefetch(far, 2);
    vstorea_half4_rtn(vloada_half4(1, h) + vload_half4(2, h), 3, h);
    int *any = n;
    n[0] = (to_global(any) != 0) + (to_local(any) != 0) + get_fence(any);
    n[1] = atomic_flag_test_and_set_explicit(flag, memory_order_acquire, memory_scope_device);
    atomic_flag_clear_explicit(flag, n[2], n[3]);
    atomic_fetch_add_explicit((volatile atomic_float *)sum, 1.0f, memory_order_relaxed, memory_scope_work_group);
    mem_fence(CLK_LOCAL_MEM_FENCE), read_mem_fence(CLK_GLOBAL_MEM_FENCE), write_mem_fence(CLK_IMAGE_MEM_FENCE);
    atomic_work_item_fence(n[4], memory_order_seq_cst, memory_scope_all_svm_devices);
    printf("%s %v4hlf", "far", *far);
}

kernel void sub_groups(global int *n, global uint *u, global float *x) {
    uint4 ballot = sub_group_ballot(*n) & get_sub_group_lt_mask();
    n[0] = sub_group_elect() + sub_group_any(*n) + sub_group_non_uniform_all_equal(*x) + sub_group_inverse_ballot(ballot);
    n[1] = sub_group_ballot_exclusive_scan(ballot) + sub_group_ballot_find_msb(ballot) + sub_group_ballot_bit_extract(ballot, *u);
    n[2] = sub_group_non_uniform_scan_inclusive_min(*u) + sub_group_clustered_reduce_logical_xor(*n, 2) + sub_group_reduce_max(*n);
    x[0] = sub_group_shuffle_xor(*x, *u) + sub_group_broadcast(*x, 1) + sub_group_non_uniform_broadcast(*x, *u) + sub_group_rotate(*x, *n);
    n[3] = get_sub_group_local_id() + get_max_sub_group_size() + get_global_linear_id() + get_enqueued_local_size(1);
    n[4] = dot(as_uchar4(*u), as_uchar4(*n)) + dot_acc_sat_4x8packed_su_int(*u, *u, *n) + bitfield_extract_unsigned(*n, *u, 3);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
}

kernel void enqueue(global int *n, queue_t queue) {
    size_t sizes[2] = {4, 8};
    ndrange_t line = ndrange_1D(1, 8, 4), plane = ndrange_2D(sizes, sizes, sizes);
    clk_event_t user = create_user_event(), done;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, line, ^{ *n = 1; });
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, plane, 1, &user, &done, ^(local void *own) { *n = 2; }, 16u);
    enqueue_marker(queue, 1, &done, &user);
    if (is_valid_event(user)) set_user_event_status(user, CL_COMPLETE);
    capture_event_profiling_info(done, CLK_PROFILING_COMMAND_EXEC_TIME, n);
    retain_event(done), release_event(done);
    n[1] = get_kernel_work_group_size(^{ *n = 3; }) + get_kernel_sub_group_count_for_ndrange(line, ^{ *n = 4; });
}
