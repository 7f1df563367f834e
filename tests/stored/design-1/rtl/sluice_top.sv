// Written by `sluice compile`, design format 1. `rst` is synchronous and active high.
// verilator lint_off UNUSEDSIGNAL
module sluice_top (
    input logic clk,
    input logic rst,
    input logic s_axi_control_awvalid,
    output logic s_axi_control_awready,
    input logic [20:0] s_axi_control_awaddr,
    input logic s_axi_control_wvalid,
    output logic s_axi_control_wready,
    input logic [31:0] s_axi_control_wdata,
    output logic s_axi_control_bvalid,
    input logic s_axi_control_bready,
    output logic [1:0] s_axi_control_bresp,
    input logic s_axi_control_arvalid,
    output logic s_axi_control_arready,
    input logic [20:0] s_axi_control_araddr,
    output logic s_axi_control_rvalid,
    input logic s_axi_control_rready,
    output logic [31:0] s_axi_control_rdata,
    output logic [1:0] s_axi_control_rresp,
    output logic m_axi_0_arvalid,
    input logic m_axi_0_arready,
    output logic [63:0] m_axi_0_araddr,
    output logic [7:0] m_axi_0_arlen,
    output logic [5:0] m_axi_0_arid,
    output logic [2:0] m_axi_0_arsize,
    output logic [1:0] m_axi_0_arburst,
    input logic m_axi_0_rvalid,
    output logic m_axi_0_rready,
    input logic [5:0] m_axi_0_rid,
    input logic [1:0] m_axi_0_rresp,
    input logic [127:0] m_axi_0_rdata,
    input logic m_axi_0_rlast,
    output logic m_axi_0_awvalid,
    input logic m_axi_0_awready,
    output logic [63:0] m_axi_0_awaddr,
    output logic [7:0] m_axi_0_awlen,
    output logic [5:0] m_axi_0_awid,
    output logic [2:0] m_axi_0_awsize,
    output logic [1:0] m_axi_0_awburst,
    output logic m_axi_0_wvalid,
    input logic m_axi_0_wready,
    output logic m_axi_0_wlast,
    output logic [127:0] m_axi_0_wdata,
    output logic [15:0] m_axi_0_wstrb,
    input logic m_axi_0_bvalid,
    output logic m_axi_0_bready,
    input logic [5:0] m_axi_0_bid,
    input logic [1:0] m_axi_0_bresp,
    output logic m_axi_1_arvalid,
    input logic m_axi_1_arready,
    output logic [63:0] m_axi_1_araddr,
    output logic [7:0] m_axi_1_arlen,
    output logic [5:0] m_axi_1_arid,
    output logic [2:0] m_axi_1_arsize,
    output logic [1:0] m_axi_1_arburst,
    input logic m_axi_1_rvalid,
    output logic m_axi_1_rready,
    input logic [5:0] m_axi_1_rid,
    input logic [1:0] m_axi_1_rresp,
    input logic [127:0] m_axi_1_rdata,
    input logic m_axi_1_rlast,
    output logic m_axi_1_awvalid,
    input logic m_axi_1_awready,
    output logic [63:0] m_axi_1_awaddr,
    output logic [7:0] m_axi_1_awlen,
    output logic [5:0] m_axi_1_awid,
    output logic [2:0] m_axi_1_awsize,
    output logic [1:0] m_axi_1_awburst,
    output logic m_axi_1_wvalid,
    input logic m_axi_1_wready,
    output logic m_axi_1_wlast,
    output logic [127:0] m_axi_1_wdata,
    output logic [15:0] m_axi_1_wstrb,
    input logic m_axi_1_bvalid,
    output logic m_axi_1_bready,
    input logic [5:0] m_axi_1_bid,
    input logic [1:0] m_axi_1_bresp,
    output logic m_axi_2_arvalid,
    input logic m_axi_2_arready,
    output logic [63:0] m_axi_2_araddr,
    output logic [7:0] m_axi_2_arlen,
    output logic [5:0] m_axi_2_arid,
    output logic [2:0] m_axi_2_arsize,
    output logic [1:0] m_axi_2_arburst,
    input logic m_axi_2_rvalid,
    output logic m_axi_2_rready,
    input logic [5:0] m_axi_2_rid,
    input logic [1:0] m_axi_2_rresp,
    input logic [127:0] m_axi_2_rdata,
    input logic m_axi_2_rlast,
    output logic m_axi_2_awvalid,
    input logic m_axi_2_awready,
    output logic [63:0] m_axi_2_awaddr,
    output logic [7:0] m_axi_2_awlen,
    output logic [5:0] m_axi_2_awid,
    output logic [2:0] m_axi_2_awsize,
    output logic [1:0] m_axi_2_awburst,
    output logic m_axi_2_wvalid,
    input logic m_axi_2_wready,
    output logic m_axi_2_wlast,
    output logic [127:0] m_axi_2_wdata,
    output logic [15:0] m_axi_2_wstrb,
    input logic m_axi_2_bvalid,
    output logic m_axi_2_bready,
    input logic [5:0] m_axi_2_bid,
    input logic [1:0] m_axi_2_bresp,
    output logic m_axi_3_arvalid,
    input logic m_axi_3_arready,
    output logic [63:0] m_axi_3_araddr,
    output logic [7:0] m_axi_3_arlen,
    output logic [5:0] m_axi_3_arid,
    output logic [2:0] m_axi_3_arsize,
    output logic [1:0] m_axi_3_arburst,
    input logic m_axi_3_rvalid,
    output logic m_axi_3_rready,
    input logic [5:0] m_axi_3_rid,
    input logic [1:0] m_axi_3_rresp,
    input logic [127:0] m_axi_3_rdata,
    input logic m_axi_3_rlast,
    output logic m_axi_3_awvalid,
    input logic m_axi_3_awready,
    output logic [63:0] m_axi_3_awaddr,
    output logic [7:0] m_axi_3_awlen,
    output logic [5:0] m_axi_3_awid,
    output logic [2:0] m_axi_3_awsize,
    output logic [1:0] m_axi_3_awburst,
    output logic m_axi_3_wvalid,
    input logic m_axi_3_wready,
    output logic m_axi_3_wlast,
    output logic [127:0] m_axi_3_wdata,
    output logic [15:0] m_axi_3_wstrb,
    input logic m_axi_3_bvalid,
    output logic m_axi_3_bready,
    input logic [5:0] m_axi_3_bid,
    input logic [1:0] m_axi_3_bresp
);
  logic load_residual_out0_valid;
  logic load_residual_out0_ready;
  logic [79:0] load_residual_out0_data;
  logic load_residual_run_valid;
  logic load_residual_run_ready;
  logic [31:0] load_residual_run_address;
  logic [31:0] load_residual_run_words;
  logic load_residual_run_ends_row;
  logic load_residual_request_valid;
  logic load_residual_request_ready;
  logic load_residual_word_valid;
  logic [35:0] load_residual_request_data;
  logic load_residual_scatter_in0_valid;
  logic load_residual_scatter_in0_ready;
  logic [79:0] load_residual_scatter_in0_data;
  logic load_residual_scatter_out0_valid;
  logic load_residual_scatter_out0_ready;
  logic [39:0] load_residual_scatter_out0_data;
  logic load_residual_fork_in0_valid;
  logic load_residual_fork_in0_ready;
  logic [39:0] load_residual_fork_in0_data;
  logic load_residual_fork_out0_valid;
  logic load_residual_fork_out0_ready;
  logic [39:0] load_residual_fork_out0_data;
  logic load_residual_fork_out1_valid;
  logic load_residual_fork_out1_ready;
  logic [39:0] load_residual_fork_out1_data;
  logic ln_1_centre_in0_valid;
  logic ln_1_centre_in0_ready;
  logic [39:0] ln_1_centre_in0_data;
  logic ln_1_centre_out0_valid;
  logic ln_1_centre_out0_ready;
  logic [39:0] ln_1_centre_out0_data;
  logic ln_1_in0_valid;
  logic ln_1_in0_ready;
  logic [39:0] ln_1_in0_data;
  logic ln_1_out0_valid;
  logic ln_1_out0_ready;
  logic [39:0] ln_1_out0_data;
  logic load_ln_1_weight_out0_valid;
  logic load_ln_1_weight_out0_ready;
  logic [79:0] load_ln_1_weight_out0_data;
  logic load_ln_1_weight_run_valid;
  logic load_ln_1_weight_run_ready;
  logic [31:0] load_ln_1_weight_run_address;
  logic [31:0] load_ln_1_weight_run_words;
  logic load_ln_1_weight_run_ends_row;
  logic load_ln_1_weight_request_valid;
  logic load_ln_1_weight_request_ready;
  logic load_ln_1_weight_word_valid;
  logic [35:0] load_ln_1_weight_request_data;
  logic load_ln_1_weight_scatter_in0_valid;
  logic load_ln_1_weight_scatter_in0_ready;
  logic [79:0] load_ln_1_weight_scatter_in0_data;
  logic load_ln_1_weight_scatter_out0_valid;
  logic load_ln_1_weight_scatter_out0_ready;
  logic [39:0] load_ln_1_weight_scatter_out0_data;
  logic load_ln_1_bias_out0_valid;
  logic load_ln_1_bias_out0_ready;
  logic [79:0] load_ln_1_bias_out0_data;
  logic load_ln_1_bias_run_valid;
  logic load_ln_1_bias_run_ready;
  logic [31:0] load_ln_1_bias_run_address;
  logic [31:0] load_ln_1_bias_run_words;
  logic load_ln_1_bias_run_ends_row;
  logic load_ln_1_bias_request_valid;
  logic load_ln_1_bias_request_ready;
  logic load_ln_1_bias_word_valid;
  logic [35:0] load_ln_1_bias_request_data;
  logic load_ln_1_bias_scatter_in0_valid;
  logic load_ln_1_bias_scatter_in0_ready;
  logic [79:0] load_ln_1_bias_scatter_in0_data;
  logic load_ln_1_bias_scatter_out0_valid;
  logic load_ln_1_bias_scatter_out0_ready;
  logic [39:0] load_ln_1_bias_scatter_out0_data;
  logic ln_1_add_in0_valid;
  logic ln_1_add_in0_ready;
  logic [39:0] ln_1_add_in0_data;
  logic ln_1_add_in1_valid;
  logic ln_1_add_in1_ready;
  logic [39:0] ln_1_add_in1_data;
  logic ln_1_add_in2_valid;
  logic ln_1_add_in2_ready;
  logic [39:0] ln_1_add_in2_data;
  logic ln_1_add_out0_valid;
  logic ln_1_add_out0_ready;
  logic [39:0] ln_1_add_out0_data;
  logic c_attn_codes_in0_valid;
  logic c_attn_codes_in0_ready;
  logic [39:0] c_attn_codes_in0_data;
  logic c_attn_codes_out0_valid;
  logic c_attn_codes_out0_ready;
  logic [261:0] c_attn_codes_out0_data;
  logic load_c_attn_out0_valid;
  logic load_c_attn_out0_ready;
  logic [511:0] load_c_attn_out0_data;
  logic load_c_attn_run_valid;
  logic load_c_attn_run_ready;
  logic [31:0] load_c_attn_run_address;
  logic [31:0] load_c_attn_run_words;
  logic load_c_attn_run_ends_row;
  logic [3:0] load_c_attn_request_valid;
  logic [3:0] load_c_attn_request_ready;
  logic [3:0] load_c_attn_word_valid;
  logic [35:0] load_c_attn_request_data;
  logic c_attn_in0_valid;
  logic c_attn_in0_ready;
  logic [261:0] c_attn_in0_data;
  logic c_attn_in1_valid;
  logic c_attn_in1_ready;
  logic [511:0] c_attn_in1_data;
  logic c_attn_out0_valid;
  logic c_attn_out0_ready;
  logic [79:0] c_attn_out0_data;
  logic c_attn_chunk_in0_valid;
  logic c_attn_chunk_in0_ready;
  logic [79:0] c_attn_chunk_in0_data;
  logic c_attn_chunk_out0_valid;
  logic c_attn_chunk_out0_ready;
  logic [79:0] c_attn_chunk_out0_data;
  logic c_attn_chunk_out1_valid;
  logic c_attn_chunk_out1_ready;
  logic [79:0] c_attn_chunk_out1_data;
  logic c_attn_chunk_out2_valid;
  logic c_attn_chunk_out2_ready;
  logic [79:0] c_attn_chunk_out2_data;
  logic c_attn_chunk_scatter_3_in0_valid;
  logic c_attn_chunk_scatter_3_in0_ready;
  logic [79:0] c_attn_chunk_scatter_3_in0_data;
  logic c_attn_chunk_scatter_3_out0_valid;
  logic c_attn_chunk_scatter_3_out0_ready;
  logic [39:0] c_attn_chunk_scatter_3_out0_data;
  logic load_c_attn_bias_3_out0_valid;
  logic load_c_attn_bias_3_out0_ready;
  logic [79:0] load_c_attn_bias_3_out0_data;
  logic load_c_attn_bias_3_run_valid;
  logic load_c_attn_bias_3_run_ready;
  logic [31:0] load_c_attn_bias_3_run_address;
  logic [31:0] load_c_attn_bias_3_run_words;
  logic load_c_attn_bias_3_run_ends_row;
  logic load_c_attn_bias_3_request_valid;
  logic load_c_attn_bias_3_request_ready;
  logic load_c_attn_bias_3_word_valid;
  logic [35:0] load_c_attn_bias_3_request_data;
  logic load_c_attn_bias_3_scatter_in0_valid;
  logic load_c_attn_bias_3_scatter_in0_ready;
  logic [79:0] load_c_attn_bias_3_scatter_in0_data;
  logic load_c_attn_bias_3_scatter_out0_valid;
  logic load_c_attn_bias_3_scatter_out0_ready;
  logic [39:0] load_c_attn_bias_3_scatter_out0_data;
  logic queries_in0_valid;
  logic queries_in0_ready;
  logic [39:0] queries_in0_data;
  logic queries_in1_valid;
  logic queries_in1_ready;
  logic [39:0] queries_in1_data;
  logic queries_out0_valid;
  logic queries_out0_ready;
  logic [15:0] queries_out0_data;
  logic queries_gather_in0_valid;
  logic queries_gather_in0_ready;
  logic [15:0] queries_gather_in0_data;
  logic queries_gather_out0_valid;
  logic queries_gather_out0_ready;
  logic [255:0] queries_gather_out0_data;
  logic c_attn_chunk_scatter_2_in0_valid;
  logic c_attn_chunk_scatter_2_in0_ready;
  logic [79:0] c_attn_chunk_scatter_2_in0_data;
  logic c_attn_chunk_scatter_2_out0_valid;
  logic c_attn_chunk_scatter_2_out0_ready;
  logic [39:0] c_attn_chunk_scatter_2_out0_data;
  logic load_c_attn_bias_2_out0_valid;
  logic load_c_attn_bias_2_out0_ready;
  logic [79:0] load_c_attn_bias_2_out0_data;
  logic load_c_attn_bias_2_run_valid;
  logic load_c_attn_bias_2_run_ready;
  logic [31:0] load_c_attn_bias_2_run_address;
  logic [31:0] load_c_attn_bias_2_run_words;
  logic load_c_attn_bias_2_run_ends_row;
  logic load_c_attn_bias_2_request_valid;
  logic load_c_attn_bias_2_request_ready;
  logic load_c_attn_bias_2_word_valid;
  logic [35:0] load_c_attn_bias_2_request_data;
  logic load_c_attn_bias_2_scatter_in0_valid;
  logic load_c_attn_bias_2_scatter_in0_ready;
  logic [79:0] load_c_attn_bias_2_scatter_in0_data;
  logic load_c_attn_bias_2_scatter_out0_valid;
  logic load_c_attn_bias_2_scatter_out0_ready;
  logic [39:0] load_c_attn_bias_2_scatter_out0_data;
  logic keys_in0_valid;
  logic keys_in0_ready;
  logic [39:0] keys_in0_data;
  logic keys_in1_valid;
  logic keys_in1_ready;
  logic [39:0] keys_in1_data;
  logic keys_out0_valid;
  logic keys_out0_ready;
  logic [15:0] keys_out0_data;
  logic keys_gather_in0_valid;
  logic keys_gather_in0_ready;
  logic [15:0] keys_gather_in0_data;
  logic keys_gather_out0_valid;
  logic keys_gather_out0_ready;
  logic [255:0] keys_gather_out0_data;
  logic store_keys_in0_valid;
  logic store_keys_in0_ready;
  logic [255:0] store_keys_in0_data;
  logic store_keys_run_valid;
  logic store_keys_run_ready;
  logic [31:0] store_keys_run_address;
  logic [31:0] store_keys_run_words;
  logic store_keys_run_ends_row;
  logic [1:0] store_keys_request_valid;
  logic [1:0] store_keys_request_ready;
  logic [1:0] store_keys_word_valid;
  logic [35:0] store_keys_request_data;
  logic [13:0] store_keys_finished;
  logic [1:0] store_keys_word_ready;
  logic [1:0] store_keys_answered;
  logic [255:0] store_keys_word_data;
  logic load_keys_out0_valid;
  logic load_keys_out0_ready;
  logic [255:0] load_keys_out0_data;
  logic load_keys_run_valid;
  logic load_keys_run_ready;
  logic [31:0] load_keys_run_address;
  logic [31:0] load_keys_run_words;
  logic load_keys_run_ends_row;
  logic [1:0] load_keys_request_valid;
  logic [1:0] load_keys_request_ready;
  logic [1:0] load_keys_word_valid;
  logic [35:0] load_keys_request_data;
  logic c_attn_chunk_scatter_in0_valid;
  logic c_attn_chunk_scatter_in0_ready;
  logic [79:0] c_attn_chunk_scatter_in0_data;
  logic c_attn_chunk_scatter_out0_valid;
  logic c_attn_chunk_scatter_out0_ready;
  logic [39:0] c_attn_chunk_scatter_out0_data;
  logic load_c_attn_bias_out0_valid;
  logic load_c_attn_bias_out0_ready;
  logic [79:0] load_c_attn_bias_out0_data;
  logic load_c_attn_bias_run_valid;
  logic load_c_attn_bias_run_ready;
  logic [31:0] load_c_attn_bias_run_address;
  logic [31:0] load_c_attn_bias_run_words;
  logic load_c_attn_bias_run_ends_row;
  logic load_c_attn_bias_request_valid;
  logic load_c_attn_bias_request_ready;
  logic load_c_attn_bias_word_valid;
  logic [35:0] load_c_attn_bias_request_data;
  logic load_c_attn_bias_scatter_in0_valid;
  logic load_c_attn_bias_scatter_in0_ready;
  logic [79:0] load_c_attn_bias_scatter_in0_data;
  logic load_c_attn_bias_scatter_out0_valid;
  logic load_c_attn_bias_scatter_out0_ready;
  logic [39:0] load_c_attn_bias_scatter_out0_data;
  logic values_in0_valid;
  logic values_in0_ready;
  logic [39:0] values_in0_data;
  logic values_in1_valid;
  logic values_in1_ready;
  logic [39:0] values_in1_data;
  logic values_out0_valid;
  logic values_out0_ready;
  logic [15:0] values_out0_data;
  logic values_gather_in0_valid;
  logic values_gather_in0_ready;
  logic [15:0] values_gather_in0_data;
  logic values_gather_out0_valid;
  logic values_gather_out0_ready;
  logic [255:0] values_gather_out0_data;
  logic store_values_in0_valid;
  logic store_values_in0_ready;
  logic [255:0] store_values_in0_data;
  logic store_values_run_valid;
  logic store_values_run_ready;
  logic [31:0] store_values_run_address;
  logic [31:0] store_values_run_words;
  logic store_values_run_ends_row;
  logic [1:0] store_values_request_valid;
  logic [1:0] store_values_request_ready;
  logic [1:0] store_values_word_valid;
  logic [35:0] store_values_request_data;
  logic [13:0] store_values_finished;
  logic [1:0] store_values_word_ready;
  logic [1:0] store_values_answered;
  logic [255:0] store_values_word_data;
  logic load_values_out0_valid;
  logic load_values_out0_ready;
  logic [255:0] load_values_out0_data;
  logic load_values_run_valid;
  logic load_values_run_ready;
  logic [31:0] load_values_run_address;
  logic [31:0] load_values_run_words;
  logic load_values_run_ends_row;
  logic [1:0] load_values_request_valid;
  logic [1:0] load_values_request_ready;
  logic [1:0] load_values_word_valid;
  logic [35:0] load_values_request_data;
  logic attention_in0_valid;
  logic attention_in0_ready;
  logic [255:0] attention_in0_data;
  logic attention_in1_valid;
  logic attention_in1_ready;
  logic [255:0] attention_in1_data;
  logic attention_in2_valid;
  logic attention_in2_ready;
  logic [255:0] attention_in2_data;
  logic attention_out0_valid;
  logic attention_out0_ready;
  logic [39:0] attention_out0_data;
  logic c_proj_codes_in0_valid;
  logic c_proj_codes_in0_ready;
  logic [39:0] c_proj_codes_in0_data;
  logic c_proj_codes_out0_valid;
  logic c_proj_codes_out0_ready;
  logic [261:0] c_proj_codes_out0_data;
  logic load_c_proj_out0_valid;
  logic load_c_proj_out0_ready;
  logic [511:0] load_c_proj_out0_data;
  logic load_c_proj_run_valid;
  logic load_c_proj_run_ready;
  logic [31:0] load_c_proj_run_address;
  logic [31:0] load_c_proj_run_words;
  logic load_c_proj_run_ends_row;
  logic [3:0] load_c_proj_request_valid;
  logic [3:0] load_c_proj_request_ready;
  logic [3:0] load_c_proj_word_valid;
  logic [35:0] load_c_proj_request_data;
  logic c_proj_in0_valid;
  logic c_proj_in0_ready;
  logic [261:0] c_proj_in0_data;
  logic c_proj_in1_valid;
  logic c_proj_in1_ready;
  logic [511:0] c_proj_in1_data;
  logic c_proj_out0_valid;
  logic c_proj_out0_ready;
  logic [79:0] c_proj_out0_data;
  logic c_proj_scatter_in0_valid;
  logic c_proj_scatter_in0_ready;
  logic [79:0] c_proj_scatter_in0_data;
  logic c_proj_scatter_out0_valid;
  logic c_proj_scatter_out0_ready;
  logic [39:0] c_proj_scatter_out0_data;
  logic load_c_proj_bias_out0_valid;
  logic load_c_proj_bias_out0_ready;
  logic [79:0] load_c_proj_bias_out0_data;
  logic load_c_proj_bias_run_valid;
  logic load_c_proj_bias_run_ready;
  logic [31:0] load_c_proj_bias_run_address;
  logic [31:0] load_c_proj_bias_run_words;
  logic load_c_proj_bias_run_ends_row;
  logic load_c_proj_bias_request_valid;
  logic load_c_proj_bias_request_ready;
  logic load_c_proj_bias_word_valid;
  logic [35:0] load_c_proj_bias_request_data;
  logic load_c_proj_bias_scatter_in0_valid;
  logic load_c_proj_bias_scatter_in0_ready;
  logic [79:0] load_c_proj_bias_scatter_in0_data;
  logic load_c_proj_bias_scatter_out0_valid;
  logic load_c_proj_bias_scatter_out0_ready;
  logic [39:0] load_c_proj_bias_scatter_out0_data;
  logic add_in0_valid;
  logic add_in0_ready;
  logic [39:0] add_in0_data;
  logic add_in1_valid;
  logic add_in1_ready;
  logic [39:0] add_in1_data;
  logic add_in2_valid;
  logic add_in2_ready;
  logic [39:0] add_in2_data;
  logic add_out0_valid;
  logic add_out0_ready;
  logic [39:0] add_out0_data;
  logic add_fork_in0_valid;
  logic add_fork_in0_ready;
  logic [39:0] add_fork_in0_data;
  logic add_fork_out0_valid;
  logic add_fork_out0_ready;
  logic [39:0] add_fork_out0_data;
  logic add_fork_out1_valid;
  logic add_fork_out1_ready;
  logic [39:0] add_fork_out1_data;
  logic ln_2_centre_in0_valid;
  logic ln_2_centre_in0_ready;
  logic [39:0] ln_2_centre_in0_data;
  logic ln_2_centre_out0_valid;
  logic ln_2_centre_out0_ready;
  logic [39:0] ln_2_centre_out0_data;
  logic ln_2_in0_valid;
  logic ln_2_in0_ready;
  logic [39:0] ln_2_in0_data;
  logic ln_2_out0_valid;
  logic ln_2_out0_ready;
  logic [39:0] ln_2_out0_data;
  logic load_ln_2_weight_out0_valid;
  logic load_ln_2_weight_out0_ready;
  logic [79:0] load_ln_2_weight_out0_data;
  logic load_ln_2_weight_run_valid;
  logic load_ln_2_weight_run_ready;
  logic [31:0] load_ln_2_weight_run_address;
  logic [31:0] load_ln_2_weight_run_words;
  logic load_ln_2_weight_run_ends_row;
  logic load_ln_2_weight_request_valid;
  logic load_ln_2_weight_request_ready;
  logic load_ln_2_weight_word_valid;
  logic [35:0] load_ln_2_weight_request_data;
  logic load_ln_2_weight_scatter_in0_valid;
  logic load_ln_2_weight_scatter_in0_ready;
  logic [79:0] load_ln_2_weight_scatter_in0_data;
  logic load_ln_2_weight_scatter_out0_valid;
  logic load_ln_2_weight_scatter_out0_ready;
  logic [39:0] load_ln_2_weight_scatter_out0_data;
  logic load_ln_2_bias_out0_valid;
  logic load_ln_2_bias_out0_ready;
  logic [79:0] load_ln_2_bias_out0_data;
  logic load_ln_2_bias_run_valid;
  logic load_ln_2_bias_run_ready;
  logic [31:0] load_ln_2_bias_run_address;
  logic [31:0] load_ln_2_bias_run_words;
  logic load_ln_2_bias_run_ends_row;
  logic load_ln_2_bias_request_valid;
  logic load_ln_2_bias_request_ready;
  logic load_ln_2_bias_word_valid;
  logic [35:0] load_ln_2_bias_request_data;
  logic load_ln_2_bias_scatter_in0_valid;
  logic load_ln_2_bias_scatter_in0_ready;
  logic [79:0] load_ln_2_bias_scatter_in0_data;
  logic load_ln_2_bias_scatter_out0_valid;
  logic load_ln_2_bias_scatter_out0_ready;
  logic [39:0] load_ln_2_bias_scatter_out0_data;
  logic ln_2_add_in0_valid;
  logic ln_2_add_in0_ready;
  logic [39:0] ln_2_add_in0_data;
  logic ln_2_add_in1_valid;
  logic ln_2_add_in1_ready;
  logic [39:0] ln_2_add_in1_data;
  logic ln_2_add_in2_valid;
  logic ln_2_add_in2_ready;
  logic [39:0] ln_2_add_in2_data;
  logic ln_2_add_out0_valid;
  logic ln_2_add_out0_ready;
  logic [39:0] ln_2_add_out0_data;
  logic c_fc_codes_in0_valid;
  logic c_fc_codes_in0_ready;
  logic [39:0] c_fc_codes_in0_data;
  logic c_fc_codes_out0_valid;
  logic c_fc_codes_out0_ready;
  logic [261:0] c_fc_codes_out0_data;
  logic load_c_fc_out0_valid;
  logic load_c_fc_out0_ready;
  logic [511:0] load_c_fc_out0_data;
  logic load_c_fc_run_valid;
  logic load_c_fc_run_ready;
  logic [31:0] load_c_fc_run_address;
  logic [31:0] load_c_fc_run_words;
  logic load_c_fc_run_ends_row;
  logic [3:0] load_c_fc_request_valid;
  logic [3:0] load_c_fc_request_ready;
  logic [3:0] load_c_fc_word_valid;
  logic [35:0] load_c_fc_request_data;
  logic c_fc_in0_valid;
  logic c_fc_in0_ready;
  logic [261:0] c_fc_in0_data;
  logic c_fc_in1_valid;
  logic c_fc_in1_ready;
  logic [511:0] c_fc_in1_data;
  logic c_fc_out0_valid;
  logic c_fc_out0_ready;
  logic [79:0] c_fc_out0_data;
  logic load_c_fc_bias_out0_valid;
  logic load_c_fc_bias_out0_ready;
  logic [79:0] load_c_fc_bias_out0_data;
  logic load_c_fc_bias_run_valid;
  logic load_c_fc_bias_run_ready;
  logic [31:0] load_c_fc_bias_run_address;
  logic [31:0] load_c_fc_bias_run_words;
  logic load_c_fc_bias_run_ends_row;
  logic load_c_fc_bias_request_valid;
  logic load_c_fc_bias_request_ready;
  logic load_c_fc_bias_word_valid;
  logic [35:0] load_c_fc_bias_request_data;
  logic activate_in0_valid;
  logic activate_in0_ready;
  logic [79:0] activate_in0_data;
  logic activate_in1_valid;
  logic activate_in1_ready;
  logic [79:0] activate_in1_data;
  logic activate_out0_valid;
  logic activate_out0_ready;
  logic [79:0] activate_out0_data;
  logic c_proj_codes_2_in0_valid;
  logic c_proj_codes_2_in0_ready;
  logic [79:0] c_proj_codes_2_in0_data;
  logic c_proj_codes_2_out0_valid;
  logic c_proj_codes_2_out0_ready;
  logic [261:0] c_proj_codes_2_out0_data;
  logic load_c_proj_2_out0_valid;
  logic load_c_proj_2_out0_ready;
  logic [511:0] load_c_proj_2_out0_data;
  logic load_c_proj_2_run_valid;
  logic load_c_proj_2_run_ready;
  logic [31:0] load_c_proj_2_run_address;
  logic [31:0] load_c_proj_2_run_words;
  logic load_c_proj_2_run_ends_row;
  logic [3:0] load_c_proj_2_request_valid;
  logic [3:0] load_c_proj_2_request_ready;
  logic [3:0] load_c_proj_2_word_valid;
  logic [35:0] load_c_proj_2_request_data;
  logic c_proj_2_in0_valid;
  logic c_proj_2_in0_ready;
  logic [261:0] c_proj_2_in0_data;
  logic c_proj_2_in1_valid;
  logic c_proj_2_in1_ready;
  logic [511:0] c_proj_2_in1_data;
  logic c_proj_2_out0_valid;
  logic c_proj_2_out0_ready;
  logic [79:0] c_proj_2_out0_data;
  logic c_proj_2_scatter_in0_valid;
  logic c_proj_2_scatter_in0_ready;
  logic [79:0] c_proj_2_scatter_in0_data;
  logic c_proj_2_scatter_out0_valid;
  logic c_proj_2_scatter_out0_ready;
  logic [39:0] c_proj_2_scatter_out0_data;
  logic load_c_proj_bias_2_out0_valid;
  logic load_c_proj_bias_2_out0_ready;
  logic [79:0] load_c_proj_bias_2_out0_data;
  logic load_c_proj_bias_2_run_valid;
  logic load_c_proj_bias_2_run_ready;
  logic [31:0] load_c_proj_bias_2_run_address;
  logic [31:0] load_c_proj_bias_2_run_words;
  logic load_c_proj_bias_2_run_ends_row;
  logic load_c_proj_bias_2_request_valid;
  logic load_c_proj_bias_2_request_ready;
  logic load_c_proj_bias_2_word_valid;
  logic [35:0] load_c_proj_bias_2_request_data;
  logic load_c_proj_bias_2_scatter_in0_valid;
  logic load_c_proj_bias_2_scatter_in0_ready;
  logic [79:0] load_c_proj_bias_2_scatter_in0_data;
  logic load_c_proj_bias_2_scatter_out0_valid;
  logic load_c_proj_bias_2_scatter_out0_ready;
  logic [39:0] load_c_proj_bias_2_scatter_out0_data;
  logic add_2_in0_valid;
  logic add_2_in0_ready;
  logic [39:0] add_2_in0_data;
  logic add_2_in1_valid;
  logic add_2_in1_ready;
  logic [39:0] add_2_in1_data;
  logic add_2_in2_valid;
  logic add_2_in2_ready;
  logic [39:0] add_2_in2_data;
  logic add_2_out0_valid;
  logic add_2_out0_ready;
  logic [39:0] add_2_out0_data;
  logic add_2_gather_in0_valid;
  logic add_2_gather_in0_ready;
  logic [39:0] add_2_gather_in0_data;
  logic add_2_gather_out0_valid;
  logic add_2_gather_out0_ready;
  logic [79:0] add_2_gather_out0_data;
  logic store_residual_in0_valid;
  logic store_residual_in0_ready;
  logic [79:0] store_residual_in0_data;
  logic store_residual_run_valid;
  logic store_residual_run_ready;
  logic [31:0] store_residual_run_address;
  logic [31:0] store_residual_run_words;
  logic store_residual_run_ends_row;
  logic store_residual_request_valid;
  logic store_residual_request_ready;
  logic store_residual_word_valid;
  logic [35:0] store_residual_request_data;
  logic [13:0] store_residual_finished;
  logic store_residual_word_ready;
  logic store_residual_answered;
  logic [127:0] store_residual_word_data;
  logic load_residual_2_out0_valid;
  logic load_residual_2_out0_ready;
  logic [79:0] load_residual_2_out0_data;
  logic load_residual_2_run_valid;
  logic load_residual_2_run_ready;
  logic [31:0] load_residual_2_run_address;
  logic [31:0] load_residual_2_run_words;
  logic load_residual_2_run_ends_row;
  logic load_residual_2_request_valid;
  logic load_residual_2_request_ready;
  logic load_residual_2_word_valid;
  logic [35:0] load_residual_2_request_data;
  logic load_residual_2_scatter_in0_valid;
  logic load_residual_2_scatter_in0_ready;
  logic [79:0] load_residual_2_scatter_in0_data;
  logic load_residual_2_scatter_out0_valid;
  logic load_residual_2_scatter_out0_ready;
  logic [39:0] load_residual_2_scatter_out0_data;
  logic ln_f_centre_in0_valid;
  logic ln_f_centre_in0_ready;
  logic [39:0] ln_f_centre_in0_data;
  logic ln_f_centre_out0_valid;
  logic ln_f_centre_out0_ready;
  logic [39:0] ln_f_centre_out0_data;
  logic ln_f_in0_valid;
  logic ln_f_in0_ready;
  logic [39:0] ln_f_in0_data;
  logic ln_f_out0_valid;
  logic ln_f_out0_ready;
  logic [39:0] ln_f_out0_data;
  logic load_ln_f_weight_out0_valid;
  logic load_ln_f_weight_out0_ready;
  logic [79:0] load_ln_f_weight_out0_data;
  logic load_ln_f_weight_run_valid;
  logic load_ln_f_weight_run_ready;
  logic [31:0] load_ln_f_weight_run_address;
  logic [31:0] load_ln_f_weight_run_words;
  logic load_ln_f_weight_run_ends_row;
  logic load_ln_f_weight_request_valid;
  logic load_ln_f_weight_request_ready;
  logic load_ln_f_weight_word_valid;
  logic [35:0] load_ln_f_weight_request_data;
  logic load_ln_f_weight_scatter_in0_valid;
  logic load_ln_f_weight_scatter_in0_ready;
  logic [79:0] load_ln_f_weight_scatter_in0_data;
  logic load_ln_f_weight_scatter_out0_valid;
  logic load_ln_f_weight_scatter_out0_ready;
  logic [39:0] load_ln_f_weight_scatter_out0_data;
  logic load_ln_f_bias_out0_valid;
  logic load_ln_f_bias_out0_ready;
  logic [79:0] load_ln_f_bias_out0_data;
  logic load_ln_f_bias_run_valid;
  logic load_ln_f_bias_run_ready;
  logic [31:0] load_ln_f_bias_run_address;
  logic [31:0] load_ln_f_bias_run_words;
  logic load_ln_f_bias_run_ends_row;
  logic load_ln_f_bias_request_valid;
  logic load_ln_f_bias_request_ready;
  logic load_ln_f_bias_word_valid;
  logic [35:0] load_ln_f_bias_request_data;
  logic load_ln_f_bias_scatter_in0_valid;
  logic load_ln_f_bias_scatter_in0_ready;
  logic [79:0] load_ln_f_bias_scatter_in0_data;
  logic load_ln_f_bias_scatter_out0_valid;
  logic load_ln_f_bias_scatter_out0_ready;
  logic [39:0] load_ln_f_bias_scatter_out0_data;
  logic ln_f_add_in0_valid;
  logic ln_f_add_in0_ready;
  logic [39:0] ln_f_add_in0_data;
  logic ln_f_add_in1_valid;
  logic ln_f_add_in1_ready;
  logic [39:0] ln_f_add_in1_data;
  logic ln_f_add_in2_valid;
  logic ln_f_add_in2_ready;
  logic [39:0] ln_f_add_in2_data;
  logic ln_f_add_out0_valid;
  logic ln_f_add_out0_ready;
  logic [39:0] ln_f_add_out0_data;
  logic head_codes_in0_valid;
  logic head_codes_in0_ready;
  logic [39:0] head_codes_in0_data;
  logic head_codes_out0_valid;
  logic head_codes_out0_ready;
  logic [261:0] head_codes_out0_data;
  logic head_codes_convert_in0_valid;
  logic head_codes_convert_in0_ready;
  logic [261:0] head_codes_convert_in0_data;
  logic head_codes_convert_out0_valid;
  logic head_codes_convert_out0_ready;
  logic [261:0] head_codes_convert_out0_data;
  logic load_head_out0_valid;
  logic load_head_out0_ready;
  logic [511:0] load_head_out0_data;
  logic load_head_run_valid;
  logic load_head_run_ready;
  logic [31:0] load_head_run_address;
  logic [31:0] load_head_run_words;
  logic load_head_run_ends_row;
  logic [3:0] load_head_request_valid;
  logic [3:0] load_head_request_ready;
  logic [3:0] load_head_word_valid;
  logic [35:0] load_head_request_data;
  logic head_in0_valid;
  logic head_in0_ready;
  logic [261:0] head_in0_data;
  logic head_in1_valid;
  logic head_in1_ready;
  logic [511:0] head_in1_data;
  logic head_out0_valid;
  logic head_out0_ready;
  logic [79:0] head_out0_data;
  logic store_logits_in0_valid;
  logic store_logits_in0_ready;
  logic [79:0] store_logits_in0_data;
  logic store_logits_run_valid;
  logic store_logits_run_ready;
  logic [31:0] store_logits_run_address;
  logic [31:0] store_logits_run_words;
  logic store_logits_run_ends_row;
  logic store_logits_request_valid;
  logic store_logits_request_ready;
  logic store_logits_word_valid;
  logic [35:0] store_logits_request_data;
  logic [13:0] store_logits_finished;
  logic store_logits_word_ready;
  logic store_logits_answered;
  logic [127:0] store_logits_word_data;
  logic read_port_0_fault;
  logic write_port_0_fault;
  logic read_port_1_fault;
  logic write_port_1_fault;
  logic read_port_2_fault;
  logic write_port_2_fault;
  logic read_port_3_fault;
  logic write_port_3_fault;
  logic [207:0] bases;
  logic start;
  logic [8:0] layers;
  logic [5:0] rows;
  logic [5:0] logit_rows;
  logic [15:0] first_slot;
  logic [15:0] first_logit_row;
  logic table_write;
  logic [17:0] table_address;
  logic [31:0] table_data;
  logic [13:0] block_allowed;
  logic [13:0] head_allowed;

  // load_residual = load(@residual)
  // Predicted: luts 61, ffs 45, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(1360), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(16), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_residual_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(16'd0),
      .allowed(block_allowed),
      .run_valid(load_residual_run_valid),
      .run_ready(load_residual_run_ready),
      .run_address(load_residual_run_address),
      .run_words(load_residual_run_words),
      .run_ends_row(load_residual_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_residual (
      .clk, .rst,
      .run_valid(load_residual_run_valid),
      .run_ready(load_residual_run_ready),
      .run_address(load_residual_run_address),
      .run_words(load_residual_run_words),
      .out_valid(load_residual_out0_valid),
      .out_ready(load_residual_out0_ready),
      .out_data(load_residual_out0_data),
      .request_valid(load_residual_request_valid),
      .request_ready(load_residual_request_ready),
      .word_valid(load_residual_word_valid),
      .request_data(load_residual_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_residual_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_residual_scatter_in0 (
      .clk, .rst,
      .in_valid(load_residual_out0_valid),
      .in_ready(load_residual_out0_ready),
      .in_data(load_residual_out0_data),
      .out_valid(load_residual_scatter_in0_valid),
      .out_ready(load_residual_scatter_in0_ready),
      .out_data(load_residual_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_residual_scatter (
      .clk, .rst,
      .in_valid(load_residual_scatter_in0_valid),
      .in_ready(load_residual_scatter_in0_ready),
      .in_data(load_residual_scatter_in0_data),
      .out_valid(load_residual_scatter_out0_valid),
      .out_ready(load_residual_scatter_out0_ready),
      .out_data(load_residual_scatter_out0_data)
  );

  // load_residual_fork = fork
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) load_residual_fork_in0 (
      .clk, .rst,
      .in_valid(load_residual_scatter_out0_valid),
      .in_ready(load_residual_scatter_out0_ready),
      .in_data(load_residual_scatter_out0_data),
      .out_valid(load_residual_fork_in0_valid),
      .out_ready(load_residual_fork_in0_ready),
      .out_data(load_residual_fork_in0_data)
  );
  // Predicted: luts 2, ffs 0, dsps 0, brams 0, urams 0
  fan_out #(.WIDTH(40), .OUTPUTS(2)) load_residual_fork (
      .clk, .rst,
      .in_valid(load_residual_fork_in0_valid),
      .in_ready(load_residual_fork_in0_ready),
      .in_data(load_residual_fork_in0_data),
      .out_valid({load_residual_fork_out1_valid, load_residual_fork_out0_valid}),
      .out_ready({load_residual_fork_out1_ready, load_residual_fork_out0_ready}),
      .out_data({load_residual_fork_out1_data, load_residual_fork_out0_data})
  );

  // ln_1_centre = centre
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_1_centre_in0 (
      .clk, .rst,
      .in_valid(load_residual_fork_out0_valid),
      .in_ready(load_residual_fork_out0_ready),
      .in_data(load_residual_fork_out0_data),
      .out_valid(ln_1_centre_in0_valid),
      .out_ready(ln_1_centre_in0_ready),
      .out_data(ln_1_centre_in0_data)
  );
  // Predicted: luts 227, ffs 248, dsps 0, brams 0, urams 0
  centre #(.LANES(1), .BEATS(32), .SHARE(65536), .SHIFT(21), .DEPTH(32), .STYLE("distributed")) ln_1_centre (
      .clk, .rst,
      .in_valid(ln_1_centre_in0_valid),
      .in_ready(ln_1_centre_in0_ready),
      .in_data(ln_1_centre_in0_data),
      .out_valid(ln_1_centre_out0_valid),
      .out_ready(ln_1_centre_out0_ready),
      .out_data(ln_1_centre_out0_data)
  );

  // ln_1 = normalise(run 32, epsilon 1e-05)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_1_in0 (
      .clk, .rst,
      .in_valid(ln_1_centre_out0_valid),
      .in_ready(ln_1_centre_out0_ready),
      .in_data(ln_1_centre_out0_data),
      .out_valid(ln_1_in0_valid),
      .out_ready(ln_1_in0_ready),
      .out_data(ln_1_in0_data)
  );
  // Predicted: luts 1024, ffs 786, dsps 9, brams 0, urams 0
  normalise #(.LANES(1), .BEATS(32), .EPSILON(21990240), .SHIFT(43), .PIECES(4096'hfe94b5bb_fe90b673_fe8ab72e_fe88b7ea_fe82b8a9_fe7cb96b_fe78ba2f_fe74baf5_fe70bbbd_fe68bc89_fe66bd56_fe5ebe27_fe5abefa_fe54bfd0_fe4ec0a9_fe48c185_fe44c263_fe3cc345_fe36c42a_fe30c512_fe2ac5fd_fe24c6eb_fe1cc7dd_fe14c8d3_fe0ec9cc_fe08cac8_fdfecbc9_fdf8cccd_fdf0cdd5_fde8cee1_fde0cff1_fdd6d106_fdced21f_fdc6d33c_fdbcd45e_fdb2d585_fdaad6b0_fd9ed7e1_fd96d916_fd8ada51_fd7edb92_fd76dcd7_fd68de23_fd5cdf75_fd52e0cc_fd44e22a_fd38e38e_fd2ae4f9_fd1ce66b_fd0ee7e4_fd00e964_fcf0eaec_fce0ec7c_fcd2ee13_fcc0efb3_fcaef15c_fc9cf30e_fc8cf4c8_fc76f68d_fc64f85b_fc4efa34_fc3afc17_fc22fe06_fc0d0000_fbf50206_fbdb0419_fbc30638_fba70865_fb8b0aa0_fb6d0cea_fb4d0f44_fb2f11ad_fb0d1427_fae916b3_fac71950_fa9d1c02_fa771ec7_fa4b21a2_fa212492_f9f1279a_f9bf2abb_f98b2df6_f955314c_f91b34bf_f8dd3851_f89d3c03_f8573fd8_f80f43d1_f7c147f1_f76d4c3b_f71750b0_f6b75555_f6515a2d_f5e55f3b_f5716483_f4f36a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a), .DEPTH(32), .STYLE("distributed")) ln_1 (
      .clk, .rst,
      .in_valid(ln_1_in0_valid),
      .in_ready(ln_1_in0_ready),
      .in_data(ln_1_in0_data),
      .out_valid(ln_1_out0_valid),
      .out_ready(ln_1_out0_ready),
      .out_data(ln_1_out0_data)
  );

  // load_ln_1_weight = load(@ln_1_weight)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(720), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_1_weight_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_1_weight_run_valid),
      .run_ready(load_ln_1_weight_run_ready),
      .run_address(load_ln_1_weight_run_address),
      .run_words(load_ln_1_weight_run_words),
      .run_ends_row(load_ln_1_weight_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_1_weight (
      .clk, .rst,
      .run_valid(load_ln_1_weight_run_valid),
      .run_ready(load_ln_1_weight_run_ready),
      .run_address(load_ln_1_weight_run_address),
      .run_words(load_ln_1_weight_run_words),
      .out_valid(load_ln_1_weight_out0_valid),
      .out_ready(load_ln_1_weight_out0_ready),
      .out_data(load_ln_1_weight_out0_data),
      .request_valid(load_ln_1_weight_request_valid),
      .request_ready(load_ln_1_weight_request_ready),
      .word_valid(load_ln_1_weight_word_valid),
      .request_data(load_ln_1_weight_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_ln_1_weight_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_1_weight_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_1_weight_out0_valid),
      .in_ready(load_ln_1_weight_out0_ready),
      .in_data(load_ln_1_weight_out0_data),
      .out_valid(load_ln_1_weight_scatter_in0_valid),
      .out_ready(load_ln_1_weight_scatter_in0_ready),
      .out_data(load_ln_1_weight_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_1_weight_scatter (
      .clk, .rst,
      .in_valid(load_ln_1_weight_scatter_in0_valid),
      .in_ready(load_ln_1_weight_scatter_in0_ready),
      .in_data(load_ln_1_weight_scatter_in0_data),
      .out_valid(load_ln_1_weight_scatter_out0_valid),
      .out_ready(load_ln_1_weight_scatter_out0_ready),
      .out_data(load_ln_1_weight_scatter_out0_data)
  );

  // load_ln_1_bias = load(@ln_1_bias)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(720), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_1_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_1_bias_run_valid),
      .run_ready(load_ln_1_bias_run_ready),
      .run_address(load_ln_1_bias_run_address),
      .run_words(load_ln_1_bias_run_words),
      .run_ends_row(load_ln_1_bias_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_1_bias (
      .clk, .rst,
      .run_valid(load_ln_1_bias_run_valid),
      .run_ready(load_ln_1_bias_run_ready),
      .run_address(load_ln_1_bias_run_address),
      .run_words(load_ln_1_bias_run_words),
      .out_valid(load_ln_1_bias_out0_valid),
      .out_ready(load_ln_1_bias_out0_ready),
      .out_data(load_ln_1_bias_out0_data),
      .request_valid(load_ln_1_bias_request_valid),
      .request_ready(load_ln_1_bias_request_ready),
      .word_valid(load_ln_1_bias_word_valid),
      .request_data(load_ln_1_bias_request_data),
      .word_data(m_axi_2_rdata)
  );

  // load_ln_1_bias_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_1_bias_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_1_bias_out0_valid),
      .in_ready(load_ln_1_bias_out0_ready),
      .in_data(load_ln_1_bias_out0_data),
      .out_valid(load_ln_1_bias_scatter_in0_valid),
      .out_ready(load_ln_1_bias_scatter_in0_ready),
      .out_data(load_ln_1_bias_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_1_bias_scatter (
      .clk, .rst,
      .in_valid(load_ln_1_bias_scatter_in0_valid),
      .in_ready(load_ln_1_bias_scatter_in0_ready),
      .in_data(load_ln_1_bias_scatter_in0_data),
      .out_valid(load_ln_1_bias_scatter_out0_valid),
      .out_ready(load_ln_1_bias_scatter_out0_ready),
      .out_data(load_ln_1_bias_scatter_out0_data)
  );

  // ln_1_add = pointwise(multiply, add)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_1_add_in0 (
      .clk, .rst,
      .in_valid(ln_1_out0_valid),
      .in_ready(ln_1_out0_ready),
      .in_data(ln_1_out0_data),
      .out_valid(ln_1_add_in0_valid),
      .out_ready(ln_1_add_in0_ready),
      .out_data(ln_1_add_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_1_add_in1 (
      .clk, .rst,
      .in_valid(load_ln_1_weight_scatter_out0_valid),
      .in_ready(load_ln_1_weight_scatter_out0_ready),
      .in_data(load_ln_1_weight_scatter_out0_data),
      .out_valid(ln_1_add_in1_valid),
      .out_ready(ln_1_add_in1_ready),
      .out_data(ln_1_add_in1_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_1_add_in2 (
      .clk, .rst,
      .in_valid(load_ln_1_bias_scatter_out0_valid),
      .in_ready(load_ln_1_bias_scatter_out0_ready),
      .in_data(load_ln_1_bias_scatter_out0_data),
      .out_valid(ln_1_add_in2_valid),
      .out_ready(ln_1_add_in2_ready),
      .out_data(ln_1_add_in2_data)
  );
  // Predicted: luts 175, ffs 102, dsps 6, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(0), .ACTIVATES(0), .MULTIPLIES(1), .ADDS_LAST(1), .SHORTENS(0)) ln_1_add (
      .clk, .rst,
      .in_valid({ln_1_add_in2_valid, ln_1_add_in1_valid, ln_1_add_in0_valid}),
      .in_ready({ln_1_add_in2_ready, ln_1_add_in1_ready, ln_1_add_in0_ready}),
      .in_data({ln_1_add_in2_data, ln_1_add_in1_data, ln_1_add_in0_data}),
      .out_valid(ln_1_add_out0_valid),
      .out_ready(ln_1_add_out0_ready),
      .out_data(ln_1_add_out0_data)
  );

  // c_attn_codes = quantise
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) c_attn_codes_in0 (
      .clk, .rst,
      .in_valid(ln_1_add_out0_valid),
      .in_ready(ln_1_add_out0_ready),
      .in_data(ln_1_add_out0_data),
      .out_valid(c_attn_codes_in0_valid),
      .out_ready(c_attn_codes_in0_ready),
      .out_data(c_attn_codes_in0_data)
  );
  // Predicted: luts 246, ffs 398, dsps 0, brams 0, urams 0
  quantise #(.LANES(1), .DEPTH(32), .STYLE("distributed")) c_attn_codes (
      .clk, .rst,
      .in_valid(c_attn_codes_in0_valid),
      .in_ready(c_attn_codes_in0_ready),
      .in_data(c_attn_codes_in0_data),
      .out_valid(c_attn_codes_out0_valid),
      .out_ready(c_attn_codes_out0_ready),
      .out_data(c_attn_codes_out0_data)
  );

  // load_c_attn = load(@c_attn)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(528), .WORDS(51), .REPEATS(1), .LAYER_STRIDE(64), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_attn_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_attn_run_valid),
      .run_ready(load_c_attn_run_ready),
      .run_address(load_c_attn_run_address),
      .run_words(load_c_attn_run_words),
      .run_ends_row(load_c_attn_run_ends_row)
  );
  // Predicted: luts 815, ffs 702, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(64), .STYLE("distributed")) load_c_attn (
      .clk, .rst,
      .run_valid(load_c_attn_run_valid),
      .run_ready(load_c_attn_run_ready),
      .run_address(load_c_attn_run_address),
      .run_words(load_c_attn_run_words),
      .out_valid(load_c_attn_out0_valid),
      .out_ready(load_c_attn_out0_ready),
      .out_data(load_c_attn_out0_data),
      .request_valid(load_c_attn_request_valid),
      .request_ready(load_c_attn_request_ready),
      .word_valid(load_c_attn_word_valid),
      .request_data(load_c_attn_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata})
  );

  // c_attn = multiply(columns 32, bits 8, reductions outside)
  // Predicted: luts 160, ffs 267, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(2), .STYLE("distributed")) c_attn_in0 (
      .clk, .rst,
      .in_valid(c_attn_codes_out0_valid),
      .in_ready(c_attn_codes_out0_ready),
      .in_data(c_attn_codes_out0_data),
      .out_valid(c_attn_in0_valid),
      .out_ready(c_attn_in0_ready),
      .out_data(c_attn_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("distributed")) c_attn_in1 (
      .clk, .rst,
      .in_valid(load_c_attn_out0_valid),
      .in_ready(load_c_attn_out0_ready),
      .in_data(load_c_attn_out0_data),
      .out_valid(c_attn_in1_valid),
      .out_ready(c_attn_in1_ready),
      .out_data(c_attn_in1_data)
  );
  // Predicted: luts 2312, ffs 3700, dsps 34, brams 0, urams 0
  matmul #(.LANES(2), .BITS(8), .BLOCKS(1), .OUTER(1), .INNER(48)) c_attn (
      .clk, .rst,
      .in_valid(c_attn_in0_valid),
      .in_ready(c_attn_in0_ready),
      .in_data(c_attn_in0_data),
      .weights_valid(c_attn_in1_valid),
      .weights_ready(c_attn_in1_ready),
      .weights_data(c_attn_in1_data),
      .out_valid(c_attn_out0_valid),
      .out_ready(c_attn_out0_ready),
      .out_data(c_attn_out0_data)
  );

  // c_attn_chunk = chunk
  // Predicted: luts 56, ffs 85, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(2), .STYLE("distributed")) c_attn_chunk_in0 (
      .clk, .rst,
      .in_valid(c_attn_out0_valid),
      .in_ready(c_attn_out0_ready),
      .in_data(c_attn_out0_data),
      .out_valid(c_attn_chunk_in0_valid),
      .out_ready(c_attn_chunk_in0_ready),
      .out_data(c_attn_chunk_in0_data)
  );
  // Predicted: luts 17, ffs 15, dsps 0, brams 0, urams 0
  chunk #(.WIDTH(80), .OUTPUTS(3), .SHARES(96'h00000010_00000010_00000010)) c_attn_chunk (
      .clk, .rst,
      .in_valid(c_attn_chunk_in0_valid),
      .in_ready(c_attn_chunk_in0_ready),
      .in_data(c_attn_chunk_in0_data),
      .out_valid({c_attn_chunk_out2_valid, c_attn_chunk_out1_valid, c_attn_chunk_out0_valid}),
      .out_ready({c_attn_chunk_out2_ready, c_attn_chunk_out1_ready, c_attn_chunk_out0_ready}),
      .out_data({c_attn_chunk_out2_data, c_attn_chunk_out1_data, c_attn_chunk_out0_data})
  );

  // c_attn_chunk_scatter_3 = scatter
  // Predicted: luts 63, ffs 94, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(16), .STYLE("distributed")) c_attn_chunk_scatter_3_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_out2_valid),
      .in_ready(c_attn_chunk_out2_ready),
      .in_data(c_attn_chunk_out2_data),
      .out_valid(c_attn_chunk_scatter_3_in0_valid),
      .out_ready(c_attn_chunk_scatter_3_in0_ready),
      .out_data(c_attn_chunk_scatter_3_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) c_attn_chunk_scatter_3 (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_3_in0_valid),
      .in_ready(c_attn_chunk_scatter_3_in0_ready),
      .in_data(c_attn_chunk_scatter_3_in0_data),
      .out_valid(c_attn_chunk_scatter_3_out0_valid),
      .out_ready(c_attn_chunk_scatter_3_out0_ready),
      .out_data(c_attn_chunk_scatter_3_out0_data)
  );

  // load_c_attn_bias_3 = load(@c_attn_bias_3)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(752), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_attn_bias_3_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_attn_bias_3_run_valid),
      .run_ready(load_c_attn_bias_3_run_ready),
      .run_address(load_c_attn_bias_3_run_address),
      .run_words(load_c_attn_bias_3_run_words),
      .run_ends_row(load_c_attn_bias_3_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_c_attn_bias_3 (
      .clk, .rst,
      .run_valid(load_c_attn_bias_3_run_valid),
      .run_ready(load_c_attn_bias_3_run_ready),
      .run_address(load_c_attn_bias_3_run_address),
      .run_words(load_c_attn_bias_3_run_words),
      .out_valid(load_c_attn_bias_3_out0_valid),
      .out_ready(load_c_attn_bias_3_out0_ready),
      .out_data(load_c_attn_bias_3_out0_data),
      .request_valid(load_c_attn_bias_3_request_valid),
      .request_ready(load_c_attn_bias_3_request_ready),
      .word_valid(load_c_attn_bias_3_word_valid),
      .request_data(load_c_attn_bias_3_request_data),
      .word_data(m_axi_2_rdata)
  );

  // load_c_attn_bias_3_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_c_attn_bias_3_scatter_in0 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_3_out0_valid),
      .in_ready(load_c_attn_bias_3_out0_ready),
      .in_data(load_c_attn_bias_3_out0_data),
      .out_valid(load_c_attn_bias_3_scatter_in0_valid),
      .out_ready(load_c_attn_bias_3_scatter_in0_ready),
      .out_data(load_c_attn_bias_3_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_c_attn_bias_3_scatter (
      .clk, .rst,
      .in_valid(load_c_attn_bias_3_scatter_in0_valid),
      .in_ready(load_c_attn_bias_3_scatter_in0_ready),
      .in_data(load_c_attn_bias_3_scatter_in0_data),
      .out_valid(load_c_attn_bias_3_scatter_out0_valid),
      .out_ready(load_c_attn_bias_3_scatter_out0_ready),
      .out_data(load_c_attn_bias_3_scatter_out0_data)
  );

  // queries = pointwise(add, shorten)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) queries_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_3_out0_valid),
      .in_ready(c_attn_chunk_scatter_3_out0_ready),
      .in_data(c_attn_chunk_scatter_3_out0_data),
      .out_valid(queries_in0_valid),
      .out_ready(queries_in0_ready),
      .out_data(queries_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) queries_in1 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_3_scatter_out0_valid),
      .in_ready(load_c_attn_bias_3_scatter_out0_ready),
      .in_data(load_c_attn_bias_3_scatter_out0_data),
      .out_valid(queries_in1_valid),
      .out_ready(queries_in1_ready),
      .out_data(queries_in1_data)
  );
  // Predicted: luts 88, ffs 75, dsps 0, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(1), .ACTIVATES(0), .MULTIPLIES(0), .ADDS_LAST(0), .SHORTENS(1)) queries (
      .clk, .rst,
      .in_valid({queries_in1_valid, queries_in0_valid}),
      .in_ready({queries_in1_ready, queries_in0_ready}),
      .in_data({queries_in1_data, queries_in0_data}),
      .out_valid(queries_out0_valid),
      .out_ready(queries_out0_ready),
      .out_data(queries_out0_data)
  );

  // queries_gather = gather
  // Predicted: luts 24, ffs 21, dsps 0, brams 0, urams 0
  link #(.WIDTH(16), .DEPTH(2), .STYLE("distributed")) queries_gather_in0 (
      .clk, .rst,
      .in_valid(queries_out0_valid),
      .in_ready(queries_out0_ready),
      .in_data(queries_out0_data),
      .out_valid(queries_gather_in0_valid),
      .out_ready(queries_gather_in0_ready),
      .out_data(queries_gather_in0_data)
  );
  // Predicted: luts 5, ffs 261, dsps 0, brams 0, urams 0
  gather #(.WIDTH(16), .PARTS(16)) queries_gather (
      .clk, .rst,
      .in_valid(queries_gather_in0_valid),
      .in_ready(queries_gather_in0_ready),
      .in_data(queries_gather_in0_data),
      .out_valid(queries_gather_out0_valid),
      .out_ready(queries_gather_out0_ready),
      .out_data(queries_gather_out0_data)
  );

  // c_attn_chunk_scatter_2 = scatter
  // Predicted: luts 63, ffs 94, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(16), .STYLE("distributed")) c_attn_chunk_scatter_2_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_out1_valid),
      .in_ready(c_attn_chunk_out1_ready),
      .in_data(c_attn_chunk_out1_data),
      .out_valid(c_attn_chunk_scatter_2_in0_valid),
      .out_ready(c_attn_chunk_scatter_2_in0_ready),
      .out_data(c_attn_chunk_scatter_2_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) c_attn_chunk_scatter_2 (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_2_in0_valid),
      .in_ready(c_attn_chunk_scatter_2_in0_ready),
      .in_data(c_attn_chunk_scatter_2_in0_data),
      .out_valid(c_attn_chunk_scatter_2_out0_valid),
      .out_ready(c_attn_chunk_scatter_2_out0_ready),
      .out_data(c_attn_chunk_scatter_2_out0_data)
  );

  // load_c_attn_bias_2 = load(@c_attn_bias_2)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(752), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_attn_bias_2_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_attn_bias_2_run_valid),
      .run_ready(load_c_attn_bias_2_run_ready),
      .run_address(load_c_attn_bias_2_run_address),
      .run_words(load_c_attn_bias_2_run_words),
      .run_ends_row(load_c_attn_bias_2_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_c_attn_bias_2 (
      .clk, .rst,
      .run_valid(load_c_attn_bias_2_run_valid),
      .run_ready(load_c_attn_bias_2_run_ready),
      .run_address(load_c_attn_bias_2_run_address),
      .run_words(load_c_attn_bias_2_run_words),
      .out_valid(load_c_attn_bias_2_out0_valid),
      .out_ready(load_c_attn_bias_2_out0_ready),
      .out_data(load_c_attn_bias_2_out0_data),
      .request_valid(load_c_attn_bias_2_request_valid),
      .request_ready(load_c_attn_bias_2_request_ready),
      .word_valid(load_c_attn_bias_2_word_valid),
      .request_data(load_c_attn_bias_2_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_c_attn_bias_2_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_c_attn_bias_2_scatter_in0 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_2_out0_valid),
      .in_ready(load_c_attn_bias_2_out0_ready),
      .in_data(load_c_attn_bias_2_out0_data),
      .out_valid(load_c_attn_bias_2_scatter_in0_valid),
      .out_ready(load_c_attn_bias_2_scatter_in0_ready),
      .out_data(load_c_attn_bias_2_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_c_attn_bias_2_scatter (
      .clk, .rst,
      .in_valid(load_c_attn_bias_2_scatter_in0_valid),
      .in_ready(load_c_attn_bias_2_scatter_in0_ready),
      .in_data(load_c_attn_bias_2_scatter_in0_data),
      .out_valid(load_c_attn_bias_2_scatter_out0_valid),
      .out_ready(load_c_attn_bias_2_scatter_out0_ready),
      .out_data(load_c_attn_bias_2_scatter_out0_data)
  );

  // keys = pointwise(add, shorten)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) keys_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_2_out0_valid),
      .in_ready(c_attn_chunk_scatter_2_out0_ready),
      .in_data(c_attn_chunk_scatter_2_out0_data),
      .out_valid(keys_in0_valid),
      .out_ready(keys_in0_ready),
      .out_data(keys_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) keys_in1 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_2_scatter_out0_valid),
      .in_ready(load_c_attn_bias_2_scatter_out0_ready),
      .in_data(load_c_attn_bias_2_scatter_out0_data),
      .out_valid(keys_in1_valid),
      .out_ready(keys_in1_ready),
      .out_data(keys_in1_data)
  );
  // Predicted: luts 88, ffs 75, dsps 0, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(1), .ACTIVATES(0), .MULTIPLIES(0), .ADDS_LAST(0), .SHORTENS(1)) keys (
      .clk, .rst,
      .in_valid({keys_in1_valid, keys_in0_valid}),
      .in_ready({keys_in1_ready, keys_in0_ready}),
      .in_data({keys_in1_data, keys_in0_data}),
      .out_valid(keys_out0_valid),
      .out_ready(keys_out0_ready),
      .out_data(keys_out0_data)
  );

  // keys_gather = gather
  // Predicted: luts 24, ffs 21, dsps 0, brams 0, urams 0
  link #(.WIDTH(16), .DEPTH(2), .STYLE("distributed")) keys_gather_in0 (
      .clk, .rst,
      .in_valid(keys_out0_valid),
      .in_ready(keys_out0_ready),
      .in_data(keys_out0_data),
      .out_valid(keys_gather_in0_valid),
      .out_ready(keys_gather_in0_ready),
      .out_data(keys_gather_in0_data)
  );
  // Predicted: luts 5, ffs 261, dsps 0, brams 0, urams 0
  gather #(.WIDTH(16), .PARTS(16)) keys_gather (
      .clk, .rst,
      .in_valid(keys_gather_in0_valid),
      .in_ready(keys_gather_in0_ready),
      .in_data(keys_gather_in0_data),
      .out_valid(keys_gather_out0_valid),
      .out_ready(keys_gather_out0_ready),
      .out_data(keys_gather_out0_data)
  );

  // store_keys = store(@keys)
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(0), .STYLE("distributed")) store_keys_in0 (
      .clk, .rst,
      .in_valid(keys_gather_out0_valid),
      .in_ready(keys_gather_out0_ready),
      .in_data(keys_gather_out0_data),
      .out_valid(store_keys_in0_valid),
      .out_ready(store_keys_in0_ready),
      .out_data(store_keys_in0_data)
  );
  // Predicted: luts 118, ffs 82, dsps 0, brams 0, urams 0
  paged_runs #(.BASE(832), .BEATS(1), .PASSES(2), .PASS_STRIDE(256), .OWN_SLOT(1), .LOCAL(256'b00), .WINDOW(1), .LAYER_BITS(1), .ENTRY_BITS(1), .PAGE_BITS(2), .STYLE("distributed")) store_keys_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .run_valid(store_keys_run_valid),
      .run_ready(store_keys_run_ready),
      .run_address(store_keys_run_address),
      .run_words(store_keys_run_words),
      .run_ends_row(store_keys_run_ends_row)
  );
  // Predicted: luts 352, ffs 424, dsps 0, brams 0, urams 0
  writer #(.PORT(128), .CHANNELS(2), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(256), .DEPTH(32), .STYLE("distributed")) store_keys (
      .clk, .rst,
      .run_valid(store_keys_run_valid),
      .run_ready(store_keys_run_ready),
      .run_address(store_keys_run_address),
      .run_words(store_keys_run_words),
      .run_ends_row(store_keys_run_ends_row),
      .in_valid(store_keys_in0_valid),
      .in_ready(store_keys_in0_ready),
      .in_data(store_keys_in0_data),
      .request_valid(store_keys_request_valid),
      .request_ready(store_keys_request_ready),
      .word_valid(store_keys_word_valid),
      .request_data(store_keys_request_data),
      .start(start),
      .finished(store_keys_finished),
      .word_ready(store_keys_word_ready),
      .answered(store_keys_answered),
      .word_data(store_keys_word_data)
  );

  // load_keys = load(@keys)
  // Predicted: luts 100, ffs 82, dsps 0, brams 0, urams 0
  paged_runs #(.BASE(832), .BEATS(1), .PASSES(2), .PASS_STRIDE(256), .OWN_SLOT(0), .LOCAL(256'b00), .WINDOW(1), .LAYER_BITS(1), .ENTRY_BITS(1), .PAGE_BITS(2), .STYLE("distributed")) load_keys_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(store_keys_finished),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .run_valid(load_keys_run_valid),
      .run_ready(load_keys_run_ready),
      .run_address(load_keys_run_address),
      .run_words(load_keys_run_words),
      .run_ends_row(load_keys_run_ends_row)
  );
  // Predicted: luts 175, ffs 162, dsps 0, brams 4, urams 0
  reader #(.PORT(128), .CHANNELS(2), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(256), .DEPTH(256), .STYLE("block")) load_keys (
      .clk, .rst,
      .run_valid(load_keys_run_valid),
      .run_ready(load_keys_run_ready),
      .run_address(load_keys_run_address),
      .run_words(load_keys_run_words),
      .out_valid(load_keys_out0_valid),
      .out_ready(load_keys_out0_ready),
      .out_data(load_keys_out0_data),
      .request_valid(load_keys_request_valid),
      .request_ready(load_keys_request_ready),
      .word_valid(load_keys_word_valid),
      .request_data(load_keys_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata})
  );

  // c_attn_chunk_scatter = scatter
  // Predicted: luts 63, ffs 94, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(16), .STYLE("distributed")) c_attn_chunk_scatter_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_out0_valid),
      .in_ready(c_attn_chunk_out0_ready),
      .in_data(c_attn_chunk_out0_data),
      .out_valid(c_attn_chunk_scatter_in0_valid),
      .out_ready(c_attn_chunk_scatter_in0_ready),
      .out_data(c_attn_chunk_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) c_attn_chunk_scatter (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_in0_valid),
      .in_ready(c_attn_chunk_scatter_in0_ready),
      .in_data(c_attn_chunk_scatter_in0_data),
      .out_valid(c_attn_chunk_scatter_out0_valid),
      .out_ready(c_attn_chunk_scatter_out0_ready),
      .out_data(c_attn_chunk_scatter_out0_data)
  );

  // load_c_attn_bias = load(@c_attn_bias)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(720), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_attn_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_attn_bias_run_valid),
      .run_ready(load_c_attn_bias_run_ready),
      .run_address(load_c_attn_bias_run_address),
      .run_words(load_c_attn_bias_run_words),
      .run_ends_row(load_c_attn_bias_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_c_attn_bias (
      .clk, .rst,
      .run_valid(load_c_attn_bias_run_valid),
      .run_ready(load_c_attn_bias_run_ready),
      .run_address(load_c_attn_bias_run_address),
      .run_words(load_c_attn_bias_run_words),
      .out_valid(load_c_attn_bias_out0_valid),
      .out_ready(load_c_attn_bias_out0_ready),
      .out_data(load_c_attn_bias_out0_data),
      .request_valid(load_c_attn_bias_request_valid),
      .request_ready(load_c_attn_bias_request_ready),
      .word_valid(load_c_attn_bias_word_valid),
      .request_data(load_c_attn_bias_request_data),
      .word_data(m_axi_3_rdata)
  );

  // load_c_attn_bias_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_c_attn_bias_scatter_in0 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_out0_valid),
      .in_ready(load_c_attn_bias_out0_ready),
      .in_data(load_c_attn_bias_out0_data),
      .out_valid(load_c_attn_bias_scatter_in0_valid),
      .out_ready(load_c_attn_bias_scatter_in0_ready),
      .out_data(load_c_attn_bias_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_c_attn_bias_scatter (
      .clk, .rst,
      .in_valid(load_c_attn_bias_scatter_in0_valid),
      .in_ready(load_c_attn_bias_scatter_in0_ready),
      .in_data(load_c_attn_bias_scatter_in0_data),
      .out_valid(load_c_attn_bias_scatter_out0_valid),
      .out_ready(load_c_attn_bias_scatter_out0_ready),
      .out_data(load_c_attn_bias_scatter_out0_data)
  );

  // values = pointwise(add, shorten)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) values_in0 (
      .clk, .rst,
      .in_valid(c_attn_chunk_scatter_out0_valid),
      .in_ready(c_attn_chunk_scatter_out0_ready),
      .in_data(c_attn_chunk_scatter_out0_data),
      .out_valid(values_in0_valid),
      .out_ready(values_in0_ready),
      .out_data(values_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) values_in1 (
      .clk, .rst,
      .in_valid(load_c_attn_bias_scatter_out0_valid),
      .in_ready(load_c_attn_bias_scatter_out0_ready),
      .in_data(load_c_attn_bias_scatter_out0_data),
      .out_valid(values_in1_valid),
      .out_ready(values_in1_ready),
      .out_data(values_in1_data)
  );
  // Predicted: luts 88, ffs 75, dsps 0, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(1), .ACTIVATES(0), .MULTIPLIES(0), .ADDS_LAST(0), .SHORTENS(1)) values (
      .clk, .rst,
      .in_valid({values_in1_valid, values_in0_valid}),
      .in_ready({values_in1_ready, values_in0_ready}),
      .in_data({values_in1_data, values_in0_data}),
      .out_valid(values_out0_valid),
      .out_ready(values_out0_ready),
      .out_data(values_out0_data)
  );

  // values_gather = gather
  // Predicted: luts 24, ffs 21, dsps 0, brams 0, urams 0
  link #(.WIDTH(16), .DEPTH(2), .STYLE("distributed")) values_gather_in0 (
      .clk, .rst,
      .in_valid(values_out0_valid),
      .in_ready(values_out0_ready),
      .in_data(values_out0_data),
      .out_valid(values_gather_in0_valid),
      .out_ready(values_gather_in0_ready),
      .out_data(values_gather_in0_data)
  );
  // Predicted: luts 5, ffs 261, dsps 0, brams 0, urams 0
  gather #(.WIDTH(16), .PARTS(16)) values_gather (
      .clk, .rst,
      .in_valid(values_gather_in0_valid),
      .in_ready(values_gather_in0_ready),
      .in_data(values_gather_in0_data),
      .out_valid(values_gather_out0_valid),
      .out_ready(values_gather_out0_ready),
      .out_data(values_gather_out0_data)
  );

  // store_values = store(@values)
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(0), .STYLE("distributed")) store_values_in0 (
      .clk, .rst,
      .in_valid(values_gather_out0_valid),
      .in_ready(values_gather_out0_ready),
      .in_data(values_gather_out0_data),
      .out_valid(store_values_in0_valid),
      .out_ready(store_values_in0_ready),
      .out_data(store_values_in0_data)
  );
  // Predicted: luts 118, ffs 82, dsps 0, brams 0, urams 0
  paged_runs #(.BASE(848), .BEATS(1), .PASSES(2), .PASS_STRIDE(256), .OWN_SLOT(1), .LOCAL(256'b00), .WINDOW(1), .LAYER_BITS(1), .ENTRY_BITS(1), .PAGE_BITS(2), .STYLE("distributed")) store_values_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .run_valid(store_values_run_valid),
      .run_ready(store_values_run_ready),
      .run_address(store_values_run_address),
      .run_words(store_values_run_words),
      .run_ends_row(store_values_run_ends_row)
  );
  // Predicted: luts 352, ffs 424, dsps 0, brams 0, urams 0
  writer #(.PORT(128), .CHANNELS(2), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(256), .DEPTH(32), .STYLE("distributed")) store_values (
      .clk, .rst,
      .run_valid(store_values_run_valid),
      .run_ready(store_values_run_ready),
      .run_address(store_values_run_address),
      .run_words(store_values_run_words),
      .run_ends_row(store_values_run_ends_row),
      .in_valid(store_values_in0_valid),
      .in_ready(store_values_in0_ready),
      .in_data(store_values_in0_data),
      .request_valid(store_values_request_valid),
      .request_ready(store_values_request_ready),
      .word_valid(store_values_word_valid),
      .request_data(store_values_request_data),
      .start(start),
      .finished(store_values_finished),
      .word_ready(store_values_word_ready),
      .answered(store_values_answered),
      .word_data(store_values_word_data)
  );

  // load_values = load(@values)
  // Predicted: luts 100, ffs 82, dsps 0, brams 0, urams 0
  paged_runs #(.BASE(848), .BEATS(1), .PASSES(2), .PASS_STRIDE(256), .OWN_SLOT(0), .LOCAL(256'b00), .WINDOW(1), .LAYER_BITS(1), .ENTRY_BITS(1), .PAGE_BITS(2), .STYLE("distributed")) load_values_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(store_values_finished),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .run_valid(load_values_run_valid),
      .run_ready(load_values_run_ready),
      .run_address(load_values_run_address),
      .run_words(load_values_run_words),
      .run_ends_row(load_values_run_ends_row)
  );
  // Predicted: luts 175, ffs 162, dsps 0, brams 4, urams 0
  reader #(.PORT(128), .CHANNELS(2), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(256), .DEPTH(256), .STYLE("block")) load_values (
      .clk, .rst,
      .run_valid(load_values_run_valid),
      .run_ready(load_values_run_ready),
      .run_address(load_values_run_address),
      .run_words(load_values_run_words),
      .out_valid(load_values_out0_valid),
      .out_ready(load_values_out0_ready),
      .out_data(load_values_out0_data),
      .request_valid(load_values_request_valid),
      .request_ready(load_values_request_ready),
      .word_valid(load_values_word_valid),
      .request_data(load_values_request_data),
      .word_data({m_axi_1_rdata, m_axi_0_rdata})
  );

  // attention = attend(kv heads 2, head 16, scale 0.25)
  // Predicted: luts 160, ffs 261, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(2), .STYLE("distributed")) attention_in0 (
      .clk, .rst,
      .in_valid(queries_gather_out0_valid),
      .in_ready(queries_gather_out0_ready),
      .in_data(queries_gather_out0_data),
      .out_valid(attention_in0_valid),
      .out_ready(attention_in0_ready),
      .out_data(attention_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(0), .STYLE("block")) attention_in1 (
      .clk, .rst,
      .in_valid(load_keys_out0_valid),
      .in_ready(load_keys_out0_ready),
      .in_data(load_keys_out0_data),
      .out_valid(attention_in1_valid),
      .out_ready(attention_in1_ready),
      .out_data(attention_in1_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(256), .DEPTH(0), .STYLE("block")) attention_in2 (
      .clk, .rst,
      .in_valid(load_values_out0_valid),
      .in_ready(load_values_out0_ready),
      .in_data(load_values_out0_data),
      .out_valid(attention_in2_valid),
      .out_ready(attention_in2_ready),
      .out_data(attention_in2_data)
  );
  // Predicted: luts 5640, ffs 5268, dsps 40, brams 1, urams 0
  attention #(.KV_HEADS(1), .GROUP(1), .DIMS(16), .BEATS(1), .PASSES(2), .LANES(1), .SCALE(23637), .LOCAL(256'b00), .WINDOW(1), .POWERS(4096'hfe9c80b2_fe9a8165_fe988219_fe9682ce_fe968383_fe92843a_fe9084f2_fe8e85ab_fe8c8665_fe8c871f_fe8887db_fe868898_fe848956_fe828a15_fe808ad5_fe7e8b96_fe7c8c58_fe7a8d1b_fe788ddf_fe768ea4_fe728f6b_fe729032_fe7090fa_fe6c91c4_fe6c928e_fe68935a_fe669427_fe6494f5_fe6295c4_fe609694_fe5e9765_fe5a9838_fe58990c_fe5899e0_fe549ab6_fe529b8d_fe509c65_fe4c9d3f_fe4c9e19_fe489ef5_fe469fd2_fe44a0b0_fe40a190_fe40a270_fe3ca352_fe3aa435_fe38a519_fe34a5ff_fe32a6e6_fe30a7ce_fe2ea8b7_fe2ca9a1_fe28aa8d_fe26ab7a_fe22ac69_fe22ad58_fe1eae49_fe1caf3b_fe18b02f_fe16b124_fe14b21a_fe10b312_fe0eb40b_fe0cb505_fe08b601_fe06b6fe_fe04b7fc_fe00b8fc_fdfeb9fd_fdfcbaff_fdf8bc03_fdf4bd09_fdf4be0f_fdeebf18_fdeec021_fdeac12c_fde6c239_fde4c347_fde2c456_fddec567_fddac67a_fddac78d_fdd4c8a3_fdd2c9ba_fdd0cad2_fdcccbec_fdc8cd08_fdc6ce25_fdc4cf43_fdc0d063_fdbcd185_fdbad2a8_fdb6d3cd_fdb4d4f3_fdb0d61b_fdacd745_fdaad870_fda6d99d_fda2dacc_fda0dbfc_fd9cdd2e_fd9ade61_fd96df96_fd92e0cd_fd90e205_fd8ae340_fd8ae47b_fd84e5b9_fd82e6f8_fd7ee839_fd7ae97c_fd76eac1_fd74ec07_fd70ed4f_fd6cee99_fd68efe5_fd66f132_fd62f281_fd5cf3d3_fd5cf525_fd56f67a_fd52f7d1_fd50f929_fd4afa84_fd48fbe0_fd44fd3e_fd40fe9e_fd3d0000), .RECIPROCALS(4096'hfefe4081_fefa4104_fef64189_fef04211_feee429a_fee84326_fee443b4_fee04444_feda44d7_fed6456c_fed04604_feca469f_fec6473c_fec047dc_feba487f_feb44925_feb049cd_fea84a79_fea24b28_fe9c4bda_fe944c90_fe904d48_fe864e05_fe804ec5_fe784f89_fe725050_fe68511c_fe6051ec_fe5a52bf_fe4e5398_fe485474_fe3e5555_fe34563b_fe2a5726_fe205816_fe16590b_fe0a5a06_fe005b06_fdf45c0c_fdea5d17_fddc5e29_fdd05f41_fdc26060_fdb46186_fda662b3_fd9863e7_fd886523_fd7a6666_fd6867b2_fd566907_fd466a64_fd346bca_fd206d3a_fd0c6eb4_fcf87038_fce271c7_fccc7361_fcb47507_fc9a76ba_fc847878_fc667a45_fc4c7c1f_fc2e7e08_fc108000_fbf08208_fbce8421_fbaa864c_fb868889_fb608ad9_fb368d3e_fb0c8fb8_fade9249_faae94f2_fa7c97b4_fa469a91_fa0e9d8a_f9d2a0a1_f994a3d7_f950a72f_f908aaab_f8beae4c_f86cb216_f816b60b_f7b8ba2f_f758be83_f6eec30c_f67cc7ce_f602cccd_f580d20d_f4f2d794_f458dd68_f3b4e38e_f2feea0f_f23cf0f1_f166f83e_f07d0000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000), .DEPTH(128), .STYLE("block")) attention (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .queries_valid(attention_in0_valid),
      .queries_ready(attention_in0_ready),
      .queries_data(attention_in0_data),
      .keys_valid(attention_in1_valid),
      .keys_ready(attention_in1_ready),
      .keys_data(attention_in1_data),
      .values_valid(attention_in2_valid),
      .values_ready(attention_in2_ready),
      .values_data(attention_in2_data),
      .out_valid(attention_out0_valid),
      .out_ready(attention_out0_ready),
      .out_data(attention_out0_data)
  );

  // c_proj_codes = quantise
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) c_proj_codes_in0 (
      .clk, .rst,
      .in_valid(attention_out0_valid),
      .in_ready(attention_out0_ready),
      .in_data(attention_out0_data),
      .out_valid(c_proj_codes_in0_valid),
      .out_ready(c_proj_codes_in0_ready),
      .out_data(c_proj_codes_in0_data)
  );
  // Predicted: luts 246, ffs 398, dsps 0, brams 0, urams 0
  quantise #(.LANES(1), .DEPTH(32), .STYLE("distributed")) c_proj_codes (
      .clk, .rst,
      .in_valid(c_proj_codes_in0_valid),
      .in_ready(c_proj_codes_in0_ready),
      .in_data(c_proj_codes_in0_data),
      .out_valid(c_proj_codes_out0_valid),
      .out_ready(c_proj_codes_out0_ready),
      .out_data(c_proj_codes_out0_data)
  );

  // load_c_proj = load(@c_proj)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(656), .WORDS(17), .REPEATS(1), .LAYER_STRIDE(32), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_proj_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_proj_run_valid),
      .run_ready(load_c_proj_run_ready),
      .run_address(load_c_proj_run_address),
      .run_words(load_c_proj_run_words),
      .run_ends_row(load_c_proj_run_ends_row)
  );
  // Predicted: luts 523, ffs 690, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(32), .STYLE("distributed")) load_c_proj (
      .clk, .rst,
      .run_valid(load_c_proj_run_valid),
      .run_ready(load_c_proj_run_ready),
      .run_address(load_c_proj_run_address),
      .run_words(load_c_proj_run_words),
      .out_valid(load_c_proj_out0_valid),
      .out_ready(load_c_proj_out0_ready),
      .out_data(load_c_proj_out0_data),
      .request_valid(load_c_proj_request_valid),
      .request_ready(load_c_proj_request_ready),
      .word_valid(load_c_proj_word_valid),
      .request_data(load_c_proj_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata})
  );

  // c_proj = multiply(columns 32, bits 8, reductions outside)
  // Predicted: luts 160, ffs 267, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(2), .STYLE("distributed")) c_proj_in0 (
      .clk, .rst,
      .in_valid(c_proj_codes_out0_valid),
      .in_ready(c_proj_codes_out0_ready),
      .in_data(c_proj_codes_out0_data),
      .out_valid(c_proj_in0_valid),
      .out_ready(c_proj_in0_ready),
      .out_data(c_proj_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("distributed")) c_proj_in1 (
      .clk, .rst,
      .in_valid(load_c_proj_out0_valid),
      .in_ready(load_c_proj_out0_ready),
      .in_data(load_c_proj_out0_data),
      .out_valid(c_proj_in1_valid),
      .out_ready(c_proj_in1_ready),
      .out_data(c_proj_in1_data)
  );
  // Predicted: luts 2264, ffs 3700, dsps 34, brams 0, urams 0
  matmul #(.LANES(2), .BITS(8), .BLOCKS(1), .OUTER(1), .INNER(16)) c_proj (
      .clk, .rst,
      .in_valid(c_proj_in0_valid),
      .in_ready(c_proj_in0_ready),
      .in_data(c_proj_in0_data),
      .weights_valid(c_proj_in1_valid),
      .weights_ready(c_proj_in1_ready),
      .weights_data(c_proj_in1_data),
      .out_valid(c_proj_out0_valid),
      .out_ready(c_proj_out0_ready),
      .out_data(c_proj_out0_data)
  );

  // c_proj_scatter = scatter
  // Predicted: luts 63, ffs 94, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(16), .STYLE("distributed")) c_proj_scatter_in0 (
      .clk, .rst,
      .in_valid(c_proj_out0_valid),
      .in_ready(c_proj_out0_ready),
      .in_data(c_proj_out0_data),
      .out_valid(c_proj_scatter_in0_valid),
      .out_ready(c_proj_scatter_in0_ready),
      .out_data(c_proj_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) c_proj_scatter (
      .clk, .rst,
      .in_valid(c_proj_scatter_in0_valid),
      .in_ready(c_proj_scatter_in0_ready),
      .in_data(c_proj_scatter_in0_data),
      .out_valid(c_proj_scatter_out0_valid),
      .out_ready(c_proj_scatter_out0_ready),
      .out_data(c_proj_scatter_out0_data)
  );

  // load_c_proj_bias = load(@c_proj_bias)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(752), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_proj_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_proj_bias_run_valid),
      .run_ready(load_c_proj_bias_run_ready),
      .run_address(load_c_proj_bias_run_address),
      .run_words(load_c_proj_bias_run_words),
      .run_ends_row(load_c_proj_bias_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_c_proj_bias (
      .clk, .rst,
      .run_valid(load_c_proj_bias_run_valid),
      .run_ready(load_c_proj_bias_run_ready),
      .run_address(load_c_proj_bias_run_address),
      .run_words(load_c_proj_bias_run_words),
      .out_valid(load_c_proj_bias_out0_valid),
      .out_ready(load_c_proj_bias_out0_ready),
      .out_data(load_c_proj_bias_out0_data),
      .request_valid(load_c_proj_bias_request_valid),
      .request_ready(load_c_proj_bias_request_ready),
      .word_valid(load_c_proj_bias_word_valid),
      .request_data(load_c_proj_bias_request_data),
      .word_data(m_axi_3_rdata)
  );

  // load_c_proj_bias_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_c_proj_bias_scatter_in0 (
      .clk, .rst,
      .in_valid(load_c_proj_bias_out0_valid),
      .in_ready(load_c_proj_bias_out0_ready),
      .in_data(load_c_proj_bias_out0_data),
      .out_valid(load_c_proj_bias_scatter_in0_valid),
      .out_ready(load_c_proj_bias_scatter_in0_ready),
      .out_data(load_c_proj_bias_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_c_proj_bias_scatter (
      .clk, .rst,
      .in_valid(load_c_proj_bias_scatter_in0_valid),
      .in_ready(load_c_proj_bias_scatter_in0_ready),
      .in_data(load_c_proj_bias_scatter_in0_data),
      .out_valid(load_c_proj_bias_scatter_out0_valid),
      .out_ready(load_c_proj_bias_scatter_out0_ready),
      .out_data(load_c_proj_bias_scatter_out0_data)
  );

  // add = pointwise(add, add)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_in0 (
      .clk, .rst,
      .in_valid(c_proj_scatter_out0_valid),
      .in_ready(c_proj_scatter_out0_ready),
      .in_data(c_proj_scatter_out0_data),
      .out_valid(add_in0_valid),
      .out_ready(add_in0_ready),
      .out_data(add_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_in1 (
      .clk, .rst,
      .in_valid(load_c_proj_bias_scatter_out0_valid),
      .in_ready(load_c_proj_bias_scatter_out0_ready),
      .in_data(load_c_proj_bias_scatter_out0_data),
      .out_valid(add_in1_valid),
      .out_ready(add_in1_ready),
      .out_data(add_in1_data)
  );
  // Predicted: luts 40, ffs 57, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(32), .STYLE("distributed")) add_in2 (
      .clk, .rst,
      .in_valid(load_residual_fork_out1_valid),
      .in_ready(load_residual_fork_out1_ready),
      .in_data(load_residual_fork_out1_data),
      .out_valid(add_in2_valid),
      .out_ready(add_in2_ready),
      .out_data(add_in2_data)
  );
  // Predicted: luts 83, ffs 82, dsps 0, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(1), .ACTIVATES(0), .MULTIPLIES(0), .ADDS_LAST(1), .SHORTENS(0)) add (
      .clk, .rst,
      .in_valid({add_in2_valid, add_in1_valid, add_in0_valid}),
      .in_ready({add_in2_ready, add_in1_ready, add_in0_ready}),
      .in_data({add_in2_data, add_in1_data, add_in0_data}),
      .out_valid(add_out0_valid),
      .out_ready(add_out0_ready),
      .out_data(add_out0_data)
  );

  // add_fork = fork
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_fork_in0 (
      .clk, .rst,
      .in_valid(add_out0_valid),
      .in_ready(add_out0_ready),
      .in_data(add_out0_data),
      .out_valid(add_fork_in0_valid),
      .out_ready(add_fork_in0_ready),
      .out_data(add_fork_in0_data)
  );
  // Predicted: luts 2, ffs 0, dsps 0, brams 0, urams 0
  fan_out #(.WIDTH(40), .OUTPUTS(2)) add_fork (
      .clk, .rst,
      .in_valid(add_fork_in0_valid),
      .in_ready(add_fork_in0_ready),
      .in_data(add_fork_in0_data),
      .out_valid({add_fork_out1_valid, add_fork_out0_valid}),
      .out_ready({add_fork_out1_ready, add_fork_out0_ready}),
      .out_data({add_fork_out1_data, add_fork_out0_data})
  );

  // ln_2_centre = centre
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_2_centre_in0 (
      .clk, .rst,
      .in_valid(add_fork_out0_valid),
      .in_ready(add_fork_out0_ready),
      .in_data(add_fork_out0_data),
      .out_valid(ln_2_centre_in0_valid),
      .out_ready(ln_2_centre_in0_ready),
      .out_data(ln_2_centre_in0_data)
  );
  // Predicted: luts 227, ffs 248, dsps 0, brams 0, urams 0
  centre #(.LANES(1), .BEATS(32), .SHARE(65536), .SHIFT(21), .DEPTH(32), .STYLE("distributed")) ln_2_centre (
      .clk, .rst,
      .in_valid(ln_2_centre_in0_valid),
      .in_ready(ln_2_centre_in0_ready),
      .in_data(ln_2_centre_in0_data),
      .out_valid(ln_2_centre_out0_valid),
      .out_ready(ln_2_centre_out0_ready),
      .out_data(ln_2_centre_out0_data)
  );

  // ln_2 = normalise(run 32, epsilon 1e-05)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_2_in0 (
      .clk, .rst,
      .in_valid(ln_2_centre_out0_valid),
      .in_ready(ln_2_centre_out0_ready),
      .in_data(ln_2_centre_out0_data),
      .out_valid(ln_2_in0_valid),
      .out_ready(ln_2_in0_ready),
      .out_data(ln_2_in0_data)
  );
  // Predicted: luts 1024, ffs 786, dsps 9, brams 0, urams 0
  normalise #(.LANES(1), .BEATS(32), .EPSILON(21990240), .SHIFT(43), .PIECES(4096'hfe94b5bb_fe90b673_fe8ab72e_fe88b7ea_fe82b8a9_fe7cb96b_fe78ba2f_fe74baf5_fe70bbbd_fe68bc89_fe66bd56_fe5ebe27_fe5abefa_fe54bfd0_fe4ec0a9_fe48c185_fe44c263_fe3cc345_fe36c42a_fe30c512_fe2ac5fd_fe24c6eb_fe1cc7dd_fe14c8d3_fe0ec9cc_fe08cac8_fdfecbc9_fdf8cccd_fdf0cdd5_fde8cee1_fde0cff1_fdd6d106_fdced21f_fdc6d33c_fdbcd45e_fdb2d585_fdaad6b0_fd9ed7e1_fd96d916_fd8ada51_fd7edb92_fd76dcd7_fd68de23_fd5cdf75_fd52e0cc_fd44e22a_fd38e38e_fd2ae4f9_fd1ce66b_fd0ee7e4_fd00e964_fcf0eaec_fce0ec7c_fcd2ee13_fcc0efb3_fcaef15c_fc9cf30e_fc8cf4c8_fc76f68d_fc64f85b_fc4efa34_fc3afc17_fc22fe06_fc0d0000_fbf50206_fbdb0419_fbc30638_fba70865_fb8b0aa0_fb6d0cea_fb4d0f44_fb2f11ad_fb0d1427_fae916b3_fac71950_fa9d1c02_fa771ec7_fa4b21a2_fa212492_f9f1279a_f9bf2abb_f98b2df6_f955314c_f91b34bf_f8dd3851_f89d3c03_f8573fd8_f80f43d1_f7c147f1_f76d4c3b_f71750b0_f6b75555_f6515a2d_f5e55f3b_f5716483_f4f36a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a), .DEPTH(32), .STYLE("distributed")) ln_2 (
      .clk, .rst,
      .in_valid(ln_2_in0_valid),
      .in_ready(ln_2_in0_ready),
      .in_data(ln_2_in0_data),
      .out_valid(ln_2_out0_valid),
      .out_ready(ln_2_out0_ready),
      .out_data(ln_2_out0_data)
  );

  // load_ln_2_weight = load(@ln_2_weight)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(784), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_2_weight_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_2_weight_run_valid),
      .run_ready(load_ln_2_weight_run_ready),
      .run_address(load_ln_2_weight_run_address),
      .run_words(load_ln_2_weight_run_words),
      .run_ends_row(load_ln_2_weight_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_2_weight (
      .clk, .rst,
      .run_valid(load_ln_2_weight_run_valid),
      .run_ready(load_ln_2_weight_run_ready),
      .run_address(load_ln_2_weight_run_address),
      .run_words(load_ln_2_weight_run_words),
      .out_valid(load_ln_2_weight_out0_valid),
      .out_ready(load_ln_2_weight_out0_ready),
      .out_data(load_ln_2_weight_out0_data),
      .request_valid(load_ln_2_weight_request_valid),
      .request_ready(load_ln_2_weight_request_ready),
      .word_valid(load_ln_2_weight_word_valid),
      .request_data(load_ln_2_weight_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_ln_2_weight_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_2_weight_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_2_weight_out0_valid),
      .in_ready(load_ln_2_weight_out0_ready),
      .in_data(load_ln_2_weight_out0_data),
      .out_valid(load_ln_2_weight_scatter_in0_valid),
      .out_ready(load_ln_2_weight_scatter_in0_ready),
      .out_data(load_ln_2_weight_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_2_weight_scatter (
      .clk, .rst,
      .in_valid(load_ln_2_weight_scatter_in0_valid),
      .in_ready(load_ln_2_weight_scatter_in0_ready),
      .in_data(load_ln_2_weight_scatter_in0_data),
      .out_valid(load_ln_2_weight_scatter_out0_valid),
      .out_ready(load_ln_2_weight_scatter_out0_ready),
      .out_data(load_ln_2_weight_scatter_out0_data)
  );

  // load_ln_2_bias = load(@ln_2_bias)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(784), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_2_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_2_bias_run_valid),
      .run_ready(load_ln_2_bias_run_ready),
      .run_address(load_ln_2_bias_run_address),
      .run_words(load_ln_2_bias_run_words),
      .run_ends_row(load_ln_2_bias_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_2_bias (
      .clk, .rst,
      .run_valid(load_ln_2_bias_run_valid),
      .run_ready(load_ln_2_bias_run_ready),
      .run_address(load_ln_2_bias_run_address),
      .run_words(load_ln_2_bias_run_words),
      .out_valid(load_ln_2_bias_out0_valid),
      .out_ready(load_ln_2_bias_out0_ready),
      .out_data(load_ln_2_bias_out0_data),
      .request_valid(load_ln_2_bias_request_valid),
      .request_ready(load_ln_2_bias_request_ready),
      .word_valid(load_ln_2_bias_word_valid),
      .request_data(load_ln_2_bias_request_data),
      .word_data(m_axi_2_rdata)
  );

  // load_ln_2_bias_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_2_bias_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_2_bias_out0_valid),
      .in_ready(load_ln_2_bias_out0_ready),
      .in_data(load_ln_2_bias_out0_data),
      .out_valid(load_ln_2_bias_scatter_in0_valid),
      .out_ready(load_ln_2_bias_scatter_in0_ready),
      .out_data(load_ln_2_bias_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_2_bias_scatter (
      .clk, .rst,
      .in_valid(load_ln_2_bias_scatter_in0_valid),
      .in_ready(load_ln_2_bias_scatter_in0_ready),
      .in_data(load_ln_2_bias_scatter_in0_data),
      .out_valid(load_ln_2_bias_scatter_out0_valid),
      .out_ready(load_ln_2_bias_scatter_out0_ready),
      .out_data(load_ln_2_bias_scatter_out0_data)
  );

  // ln_2_add = pointwise(multiply, add)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_2_add_in0 (
      .clk, .rst,
      .in_valid(ln_2_out0_valid),
      .in_ready(ln_2_out0_ready),
      .in_data(ln_2_out0_data),
      .out_valid(ln_2_add_in0_valid),
      .out_ready(ln_2_add_in0_ready),
      .out_data(ln_2_add_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_2_add_in1 (
      .clk, .rst,
      .in_valid(load_ln_2_weight_scatter_out0_valid),
      .in_ready(load_ln_2_weight_scatter_out0_ready),
      .in_data(load_ln_2_weight_scatter_out0_data),
      .out_valid(ln_2_add_in1_valid),
      .out_ready(ln_2_add_in1_ready),
      .out_data(ln_2_add_in1_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_2_add_in2 (
      .clk, .rst,
      .in_valid(load_ln_2_bias_scatter_out0_valid),
      .in_ready(load_ln_2_bias_scatter_out0_ready),
      .in_data(load_ln_2_bias_scatter_out0_data),
      .out_valid(ln_2_add_in2_valid),
      .out_ready(ln_2_add_in2_ready),
      .out_data(ln_2_add_in2_data)
  );
  // Predicted: luts 175, ffs 102, dsps 6, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(0), .ACTIVATES(0), .MULTIPLIES(1), .ADDS_LAST(1), .SHORTENS(0)) ln_2_add (
      .clk, .rst,
      .in_valid({ln_2_add_in2_valid, ln_2_add_in1_valid, ln_2_add_in0_valid}),
      .in_ready({ln_2_add_in2_ready, ln_2_add_in1_ready, ln_2_add_in0_ready}),
      .in_data({ln_2_add_in2_data, ln_2_add_in1_data, ln_2_add_in0_data}),
      .out_valid(ln_2_add_out0_valid),
      .out_ready(ln_2_add_out0_ready),
      .out_data(ln_2_add_out0_data)
  );

  // c_fc_codes = quantise
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) c_fc_codes_in0 (
      .clk, .rst,
      .in_valid(ln_2_add_out0_valid),
      .in_ready(ln_2_add_out0_ready),
      .in_data(ln_2_add_out0_data),
      .out_valid(c_fc_codes_in0_valid),
      .out_ready(c_fc_codes_in0_ready),
      .out_data(c_fc_codes_in0_data)
  );
  // Predicted: luts 246, ffs 398, dsps 0, brams 0, urams 0
  quantise #(.LANES(1), .DEPTH(32), .STYLE("distributed")) c_fc_codes (
      .clk, .rst,
      .in_valid(c_fc_codes_in0_valid),
      .in_ready(c_fc_codes_in0_ready),
      .in_data(c_fc_codes_in0_data),
      .out_valid(c_fc_codes_out0_valid),
      .out_ready(c_fc_codes_out0_ready),
      .out_data(c_fc_codes_out0_data)
  );

  // load_c_fc = load(@c_fc)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(208), .WORDS(68), .REPEATS(1), .LAYER_STRIDE(80), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_fc_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_fc_run_valid),
      .run_ready(load_c_fc_run_ready),
      .run_address(load_c_fc_run_address),
      .run_words(load_c_fc_run_words),
      .run_ends_row(load_c_fc_run_ends_row)
  );
  // Predicted: luts 211, ffs 202, dsps 0, brams 8, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(128), .STYLE("block")) load_c_fc (
      .clk, .rst,
      .run_valid(load_c_fc_run_valid),
      .run_ready(load_c_fc_run_ready),
      .run_address(load_c_fc_run_address),
      .run_words(load_c_fc_run_words),
      .out_valid(load_c_fc_out0_valid),
      .out_ready(load_c_fc_out0_ready),
      .out_data(load_c_fc_out0_data),
      .request_valid(load_c_fc_request_valid),
      .request_ready(load_c_fc_request_ready),
      .word_valid(load_c_fc_word_valid),
      .request_data(load_c_fc_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata})
  );

  // c_fc = multiply(columns 32, bits 8, reductions outside)
  // Predicted: luts 160, ffs 267, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(2), .STYLE("distributed")) c_fc_in0 (
      .clk, .rst,
      .in_valid(c_fc_codes_out0_valid),
      .in_ready(c_fc_codes_out0_ready),
      .in_data(c_fc_codes_out0_data),
      .out_valid(c_fc_in0_valid),
      .out_ready(c_fc_in0_ready),
      .out_data(c_fc_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("block")) c_fc_in1 (
      .clk, .rst,
      .in_valid(load_c_fc_out0_valid),
      .in_ready(load_c_fc_out0_ready),
      .in_data(load_c_fc_out0_data),
      .out_valid(c_fc_in1_valid),
      .out_ready(c_fc_in1_ready),
      .out_data(c_fc_in1_data)
  );
  // Predicted: luts 2312, ffs 3700, dsps 34, brams 0, urams 0
  matmul #(.LANES(2), .BITS(8), .BLOCKS(1), .OUTER(1), .INNER(64)) c_fc (
      .clk, .rst,
      .in_valid(c_fc_in0_valid),
      .in_ready(c_fc_in0_ready),
      .in_data(c_fc_in0_data),
      .weights_valid(c_fc_in1_valid),
      .weights_ready(c_fc_in1_ready),
      .weights_data(c_fc_in1_data),
      .out_valid(c_fc_out0_valid),
      .out_ready(c_fc_out0_ready),
      .out_data(c_fc_out0_data)
  );

  // load_c_fc_bias = load(@c_fc_bias)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(720), .WORDS(64), .REPEATS(1), .LAYER_STRIDE(64), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_fc_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_fc_bias_run_valid),
      .run_ready(load_c_fc_bias_run_ready),
      .run_address(load_c_fc_bias_run_address),
      .run_words(load_c_fc_bias_run_words),
      .run_ends_row(load_c_fc_bias_run_ends_row)
  );
  // Predicted: luts 249, ffs 210, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(64), .STYLE("distributed")) load_c_fc_bias (
      .clk, .rst,
      .run_valid(load_c_fc_bias_run_valid),
      .run_ready(load_c_fc_bias_run_ready),
      .run_address(load_c_fc_bias_run_address),
      .run_words(load_c_fc_bias_run_words),
      .out_valid(load_c_fc_bias_out0_valid),
      .out_ready(load_c_fc_bias_out0_ready),
      .out_data(load_c_fc_bias_out0_data),
      .request_valid(load_c_fc_bias_request_valid),
      .request_ready(load_c_fc_bias_request_ready),
      .word_valid(load_c_fc_bias_word_valid),
      .request_data(load_c_fc_bias_request_data),
      .word_data(m_axi_0_rdata)
  );

  // activate = pointwise(add, gelu)
  // Predicted: luts 56, ffs 85, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(2), .STYLE("distributed")) activate_in0 (
      .clk, .rst,
      .in_valid(c_fc_out0_valid),
      .in_ready(c_fc_out0_ready),
      .in_data(c_fc_out0_data),
      .out_valid(activate_in0_valid),
      .out_ready(activate_in0_ready),
      .out_data(activate_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) activate_in1 (
      .clk, .rst,
      .in_valid(load_c_fc_bias_out0_valid),
      .in_ready(load_c_fc_bias_out0_ready),
      .in_data(load_c_fc_bias_out0_data),
      .out_valid(activate_in1_valid),
      .out_ready(activate_in1_ready),
      .out_data(activate_in1_data)
  );
  // Predicted: luts 613, ffs 492, dsps 6, brams 0, urams 0
  elementwise #(.LANES(2), .ADDS_FIRST(1), .ACTIVATES(1), .MULTIPLIES(0), .ADDS_LAST(0), .SHORTENS(0), .PIECES(4096'h00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_00010000_0002ffff_0000ffff_0002fffe_0004fffc_0006fff9_000afff4_000effed_001affe0_0026ffcd_0038ffb1_0056ff86_007cff48_00b0fef0_00f6fe75_0152fdcc_01c8fce8_025cfbba_0314fa30_03f0f838_04faf5bb_062ef2a4_0790eedc_091aea4f_0acee4e8_0c9cde9a_0e84d758_1070cf20_1254c5f6_1424bbe4_15c6b101_172ea56a_184c9944_19108cbc_19788000)) activate (
      .clk, .rst,
      .in_valid({activate_in1_valid, activate_in0_valid}),
      .in_ready({activate_in1_ready, activate_in0_ready}),
      .in_data({activate_in1_data, activate_in0_data}),
      .out_valid(activate_out0_valid),
      .out_ready(activate_out0_ready),
      .out_data(activate_out0_data)
  );

  // c_proj_codes_2 = quantise
  // Predicted: luts 56, ffs 85, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(2), .STYLE("distributed")) c_proj_codes_2_in0 (
      .clk, .rst,
      .in_valid(activate_out0_valid),
      .in_ready(activate_out0_ready),
      .in_data(activate_out0_data),
      .out_valid(c_proj_codes_2_in0_valid),
      .out_ready(c_proj_codes_2_in0_ready),
      .out_data(c_proj_codes_2_in0_data)
  );
  // Predicted: luts 449, ffs 450, dsps 0, brams 0, urams 0
  quantise #(.LANES(2), .DEPTH(64), .STYLE("distributed")) c_proj_codes_2 (
      .clk, .rst,
      .in_valid(c_proj_codes_2_in0_valid),
      .in_ready(c_proj_codes_2_in0_ready),
      .in_data(c_proj_codes_2_in0_data),
      .out_valid(c_proj_codes_2_out0_valid),
      .out_ready(c_proj_codes_2_out0_ready),
      .out_data(c_proj_codes_2_out0_data)
  );

  // load_c_proj_2 = load(@c_proj_2)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(368), .WORDS(68), .REPEATS(1), .LAYER_STRIDE(80), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_proj_2_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_proj_2_run_valid),
      .run_ready(load_c_proj_2_run_ready),
      .run_address(load_c_proj_2_run_address),
      .run_words(load_c_proj_2_run_words),
      .run_ends_row(load_c_proj_2_run_ends_row)
  );
  // Predicted: luts 211, ffs 202, dsps 0, brams 8, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(128), .STYLE("block")) load_c_proj_2 (
      .clk, .rst,
      .run_valid(load_c_proj_2_run_valid),
      .run_ready(load_c_proj_2_run_ready),
      .run_address(load_c_proj_2_run_address),
      .run_words(load_c_proj_2_run_words),
      .out_valid(load_c_proj_2_out0_valid),
      .out_ready(load_c_proj_2_out0_ready),
      .out_data(load_c_proj_2_out0_data),
      .request_valid(load_c_proj_2_request_valid),
      .request_ready(load_c_proj_2_request_ready),
      .word_valid(load_c_proj_2_word_valid),
      .request_data(load_c_proj_2_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata})
  );

  // c_proj_2 = multiply(columns 128, bits 8, reductions outside)
  // Predicted: luts 160, ffs 267, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(2), .STYLE("distributed")) c_proj_2_in0 (
      .clk, .rst,
      .in_valid(c_proj_codes_2_out0_valid),
      .in_ready(c_proj_codes_2_out0_ready),
      .in_data(c_proj_codes_2_out0_data),
      .out_valid(c_proj_2_in0_valid),
      .out_ready(c_proj_2_in0_ready),
      .out_data(c_proj_2_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("block")) c_proj_2_in1 (
      .clk, .rst,
      .in_valid(load_c_proj_2_out0_valid),
      .in_ready(load_c_proj_2_out0_ready),
      .in_data(load_c_proj_2_out0_data),
      .out_valid(c_proj_2_in1_valid),
      .out_ready(c_proj_2_in1_ready),
      .out_data(c_proj_2_in1_data)
  );
  // Predicted: luts 2264, ffs 3700, dsps 34, brams 0, urams 0
  matmul #(.LANES(2), .BITS(8), .BLOCKS(4), .OUTER(1), .INNER(16)) c_proj_2 (
      .clk, .rst,
      .in_valid(c_proj_2_in0_valid),
      .in_ready(c_proj_2_in0_ready),
      .in_data(c_proj_2_in0_data),
      .weights_valid(c_proj_2_in1_valid),
      .weights_ready(c_proj_2_in1_ready),
      .weights_data(c_proj_2_in1_data),
      .out_valid(c_proj_2_out0_valid),
      .out_ready(c_proj_2_out0_ready),
      .out_data(c_proj_2_out0_data)
  );

  // c_proj_2_scatter = scatter
  // Predicted: luts 63, ffs 94, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(16), .STYLE("distributed")) c_proj_2_scatter_in0 (
      .clk, .rst,
      .in_valid(c_proj_2_out0_valid),
      .in_ready(c_proj_2_out0_ready),
      .in_data(c_proj_2_out0_data),
      .out_valid(c_proj_2_scatter_in0_valid),
      .out_ready(c_proj_2_scatter_in0_ready),
      .out_data(c_proj_2_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) c_proj_2_scatter (
      .clk, .rst,
      .in_valid(c_proj_2_scatter_in0_valid),
      .in_ready(c_proj_2_scatter_in0_ready),
      .in_data(c_proj_2_scatter_in0_data),
      .out_valid(c_proj_2_scatter_out0_valid),
      .out_ready(c_proj_2_scatter_out0_ready),
      .out_data(c_proj_2_scatter_out0_data)
  );

  // load_c_proj_bias_2 = load(@c_proj_bias_2)
  // Predicted: luts 40, ffs 55, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(784), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(16), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_c_proj_bias_2_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_c_proj_bias_2_run_valid),
      .run_ready(load_c_proj_bias_2_run_ready),
      .run_address(load_c_proj_bias_2_run_address),
      .run_words(load_c_proj_bias_2_run_words),
      .run_ends_row(load_c_proj_bias_2_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_c_proj_bias_2 (
      .clk, .rst,
      .run_valid(load_c_proj_bias_2_run_valid),
      .run_ready(load_c_proj_bias_2_run_ready),
      .run_address(load_c_proj_bias_2_run_address),
      .run_words(load_c_proj_bias_2_run_words),
      .out_valid(load_c_proj_bias_2_out0_valid),
      .out_ready(load_c_proj_bias_2_out0_ready),
      .out_data(load_c_proj_bias_2_out0_data),
      .request_valid(load_c_proj_bias_2_request_valid),
      .request_ready(load_c_proj_bias_2_request_ready),
      .word_valid(load_c_proj_bias_2_word_valid),
      .request_data(load_c_proj_bias_2_request_data),
      .word_data(m_axi_3_rdata)
  );

  // load_c_proj_bias_2_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_c_proj_bias_2_scatter_in0 (
      .clk, .rst,
      .in_valid(load_c_proj_bias_2_out0_valid),
      .in_ready(load_c_proj_bias_2_out0_ready),
      .in_data(load_c_proj_bias_2_out0_data),
      .out_valid(load_c_proj_bias_2_scatter_in0_valid),
      .out_ready(load_c_proj_bias_2_scatter_in0_ready),
      .out_data(load_c_proj_bias_2_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_c_proj_bias_2_scatter (
      .clk, .rst,
      .in_valid(load_c_proj_bias_2_scatter_in0_valid),
      .in_ready(load_c_proj_bias_2_scatter_in0_ready),
      .in_data(load_c_proj_bias_2_scatter_in0_data),
      .out_valid(load_c_proj_bias_2_scatter_out0_valid),
      .out_ready(load_c_proj_bias_2_scatter_out0_ready),
      .out_data(load_c_proj_bias_2_scatter_out0_data)
  );

  // add_2 = pointwise(add, add)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_2_in0 (
      .clk, .rst,
      .in_valid(c_proj_2_scatter_out0_valid),
      .in_ready(c_proj_2_scatter_out0_ready),
      .in_data(c_proj_2_scatter_out0_data),
      .out_valid(add_2_in0_valid),
      .out_ready(add_2_in0_ready),
      .out_data(add_2_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_2_in1 (
      .clk, .rst,
      .in_valid(load_c_proj_bias_2_scatter_out0_valid),
      .in_ready(load_c_proj_bias_2_scatter_out0_ready),
      .in_data(load_c_proj_bias_2_scatter_out0_data),
      .out_valid(add_2_in1_valid),
      .out_ready(add_2_in1_ready),
      .out_data(add_2_in1_data)
  );
  // Predicted: luts 40, ffs 57, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(32), .STYLE("distributed")) add_2_in2 (
      .clk, .rst,
      .in_valid(add_fork_out1_valid),
      .in_ready(add_fork_out1_ready),
      .in_data(add_fork_out1_data),
      .out_valid(add_2_in2_valid),
      .out_ready(add_2_in2_ready),
      .out_data(add_2_in2_data)
  );
  // Predicted: luts 83, ffs 82, dsps 0, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(1), .ACTIVATES(0), .MULTIPLIES(0), .ADDS_LAST(1), .SHORTENS(0)) add_2 (
      .clk, .rst,
      .in_valid({add_2_in2_valid, add_2_in1_valid, add_2_in0_valid}),
      .in_ready({add_2_in2_ready, add_2_in1_ready, add_2_in0_ready}),
      .in_data({add_2_in2_data, add_2_in1_data, add_2_in0_data}),
      .out_valid(add_2_out0_valid),
      .out_ready(add_2_out0_ready),
      .out_data(add_2_out0_data)
  );

  // add_2_gather = gather
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) add_2_gather_in0 (
      .clk, .rst,
      .in_valid(add_2_out0_valid),
      .in_ready(add_2_out0_ready),
      .in_data(add_2_out0_data),
      .out_valid(add_2_gather_in0_valid),
      .out_ready(add_2_gather_in0_ready),
      .out_data(add_2_gather_in0_data)
  );
  // Predicted: luts 4.5, ffs 82, dsps 0, brams 0, urams 0
  gather #(.WIDTH(40), .PARTS(2)) add_2_gather (
      .clk, .rst,
      .in_valid(add_2_gather_in0_valid),
      .in_ready(add_2_gather_in0_ready),
      .in_data(add_2_gather_in0_data),
      .out_valid(add_2_gather_out0_valid),
      .out_ready(add_2_gather_out0_ready),
      .out_data(add_2_gather_out0_data)
  );

  // store_residual = store(@residual)
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) store_residual_in0 (
      .clk, .rst,
      .in_valid(add_2_gather_out0_valid),
      .in_ready(add_2_gather_out0_ready),
      .in_data(add_2_gather_out0_data),
      .out_valid(store_residual_in0_valid),
      .out_ready(store_residual_in0_ready),
      .out_data(store_residual_in0_data)
  );
  // Predicted: luts 61, ffs 45, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(1360), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(16), .LOCAL(256'b0), .LOCAL_OFFSET(0)) store_residual_runs (
      .clk, .rst,
      .start(start),
      .layers(layers),
      .rows(rows),
      .first_row(16'd0),
      .allowed(14'h3fff),
      .run_valid(store_residual_run_valid),
      .run_ready(store_residual_run_ready),
      .run_address(store_residual_run_address),
      .run_words(store_residual_run_words),
      .run_ends_row(store_residual_run_ends_row)
  );
  // Predicted: luts 214, ffs 224, dsps 0, brams 0, urams 0
  writer #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) store_residual (
      .clk, .rst,
      .run_valid(store_residual_run_valid),
      .run_ready(store_residual_run_ready),
      .run_address(store_residual_run_address),
      .run_words(store_residual_run_words),
      .run_ends_row(store_residual_run_ends_row),
      .in_valid(store_residual_in0_valid),
      .in_ready(store_residual_in0_ready),
      .in_data(store_residual_in0_data),
      .request_valid(store_residual_request_valid),
      .request_ready(store_residual_request_ready),
      .word_valid(store_residual_word_valid),
      .request_data(store_residual_request_data),
      .start(start),
      .finished(store_residual_finished),
      .word_ready(store_residual_word_ready),
      .answered(store_residual_answered),
      .word_data(store_residual_word_data)
  );

  // load_residual_2 = load(@residual)
  // Predicted: luts 61, ffs 45, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(1360), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(16), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_residual_2_runs (
      .clk, .rst,
      .start(start),
      .layers(9'd1),
      .rows(logit_rows),
      .first_row(first_logit_row),
      .allowed(head_allowed),
      .run_valid(load_residual_2_run_valid),
      .run_ready(load_residual_2_run_ready),
      .run_address(load_residual_2_run_address),
      .run_words(load_residual_2_run_words),
      .run_ends_row(load_residual_2_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_residual_2 (
      .clk, .rst,
      .run_valid(load_residual_2_run_valid),
      .run_ready(load_residual_2_run_ready),
      .run_address(load_residual_2_run_address),
      .run_words(load_residual_2_run_words),
      .out_valid(load_residual_2_out0_valid),
      .out_ready(load_residual_2_out0_ready),
      .out_data(load_residual_2_out0_data),
      .request_valid(load_residual_2_request_valid),
      .request_ready(load_residual_2_request_ready),
      .word_valid(load_residual_2_word_valid),
      .request_data(load_residual_2_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_residual_2_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_residual_2_scatter_in0 (
      .clk, .rst,
      .in_valid(load_residual_2_out0_valid),
      .in_ready(load_residual_2_out0_ready),
      .in_data(load_residual_2_out0_data),
      .out_valid(load_residual_2_scatter_in0_valid),
      .out_ready(load_residual_2_scatter_in0_ready),
      .out_data(load_residual_2_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_residual_2_scatter (
      .clk, .rst,
      .in_valid(load_residual_2_scatter_in0_valid),
      .in_ready(load_residual_2_scatter_in0_ready),
      .in_data(load_residual_2_scatter_in0_data),
      .out_valid(load_residual_2_scatter_out0_valid),
      .out_ready(load_residual_2_scatter_out0_ready),
      .out_data(load_residual_2_scatter_out0_data)
  );

  // ln_f_centre = centre
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_f_centre_in0 (
      .clk, .rst,
      .in_valid(load_residual_2_scatter_out0_valid),
      .in_ready(load_residual_2_scatter_out0_ready),
      .in_data(load_residual_2_scatter_out0_data),
      .out_valid(ln_f_centre_in0_valid),
      .out_ready(ln_f_centre_in0_ready),
      .out_data(ln_f_centre_in0_data)
  );
  // Predicted: luts 227, ffs 248, dsps 0, brams 0, urams 0
  centre #(.LANES(1), .BEATS(32), .SHARE(65536), .SHIFT(21), .DEPTH(32), .STYLE("distributed")) ln_f_centre (
      .clk, .rst,
      .in_valid(ln_f_centre_in0_valid),
      .in_ready(ln_f_centre_in0_ready),
      .in_data(ln_f_centre_in0_data),
      .out_valid(ln_f_centre_out0_valid),
      .out_ready(ln_f_centre_out0_ready),
      .out_data(ln_f_centre_out0_data)
  );

  // ln_f = normalise(run 32, epsilon 1e-05)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_f_in0 (
      .clk, .rst,
      .in_valid(ln_f_centre_out0_valid),
      .in_ready(ln_f_centre_out0_ready),
      .in_data(ln_f_centre_out0_data),
      .out_valid(ln_f_in0_valid),
      .out_ready(ln_f_in0_ready),
      .out_data(ln_f_in0_data)
  );
  // Predicted: luts 1024, ffs 786, dsps 9, brams 0, urams 0
  normalise #(.LANES(1), .BEATS(32), .EPSILON(21990240), .SHIFT(43), .PIECES(4096'hfe94b5bb_fe90b673_fe8ab72e_fe88b7ea_fe82b8a9_fe7cb96b_fe78ba2f_fe74baf5_fe70bbbd_fe68bc89_fe66bd56_fe5ebe27_fe5abefa_fe54bfd0_fe4ec0a9_fe48c185_fe44c263_fe3cc345_fe36c42a_fe30c512_fe2ac5fd_fe24c6eb_fe1cc7dd_fe14c8d3_fe0ec9cc_fe08cac8_fdfecbc9_fdf8cccd_fdf0cdd5_fde8cee1_fde0cff1_fdd6d106_fdced21f_fdc6d33c_fdbcd45e_fdb2d585_fdaad6b0_fd9ed7e1_fd96d916_fd8ada51_fd7edb92_fd76dcd7_fd68de23_fd5cdf75_fd52e0cc_fd44e22a_fd38e38e_fd2ae4f9_fd1ce66b_fd0ee7e4_fd00e964_fcf0eaec_fce0ec7c_fcd2ee13_fcc0efb3_fcaef15c_fc9cf30e_fc8cf4c8_fc76f68d_fc64f85b_fc4efa34_fc3afc17_fc22fe06_fc0d0000_fbf50206_fbdb0419_fbc30638_fba70865_fb8b0aa0_fb6d0cea_fb4d0f44_fb2f11ad_fb0d1427_fae916b3_fac71950_fa9d1c02_fa771ec7_fa4b21a2_fa212492_f9f1279a_f9bf2abb_f98b2df6_f955314c_f91b34bf_f8dd3851_f89d3c03_f8573fd8_f80f43d1_f7c147f1_f76d4c3b_f71750b0_f6b75555_f6515a2d_f5e55f3b_f5716483_f4f36a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a_00016a0a), .DEPTH(32), .STYLE("distributed")) ln_f (
      .clk, .rst,
      .in_valid(ln_f_in0_valid),
      .in_ready(ln_f_in0_ready),
      .in_data(ln_f_in0_data),
      .out_valid(ln_f_out0_valid),
      .out_ready(ln_f_out0_ready),
      .out_data(ln_f_out0_data)
  );

  // load_ln_f_weight = load(@ln_f_weight)
  // Predicted: luts 38, ffs 29, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(816), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_f_weight_runs (
      .clk, .rst,
      .start(start),
      .layers(9'd1),
      .rows(logit_rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_f_weight_run_valid),
      .run_ready(load_ln_f_weight_run_ready),
      .run_address(load_ln_f_weight_run_address),
      .run_words(load_ln_f_weight_run_words),
      .run_ends_row(load_ln_f_weight_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_f_weight (
      .clk, .rst,
      .run_valid(load_ln_f_weight_run_valid),
      .run_ready(load_ln_f_weight_run_ready),
      .run_address(load_ln_f_weight_run_address),
      .run_words(load_ln_f_weight_run_words),
      .out_valid(load_ln_f_weight_out0_valid),
      .out_ready(load_ln_f_weight_out0_ready),
      .out_data(load_ln_f_weight_out0_data),
      .request_valid(load_ln_f_weight_request_valid),
      .request_ready(load_ln_f_weight_request_ready),
      .word_valid(load_ln_f_weight_word_valid),
      .request_data(load_ln_f_weight_request_data),
      .word_data(m_axi_1_rdata)
  );

  // load_ln_f_weight_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_f_weight_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_f_weight_out0_valid),
      .in_ready(load_ln_f_weight_out0_ready),
      .in_data(load_ln_f_weight_out0_data),
      .out_valid(load_ln_f_weight_scatter_in0_valid),
      .out_ready(load_ln_f_weight_scatter_in0_ready),
      .out_data(load_ln_f_weight_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_f_weight_scatter (
      .clk, .rst,
      .in_valid(load_ln_f_weight_scatter_in0_valid),
      .in_ready(load_ln_f_weight_scatter_in0_ready),
      .in_data(load_ln_f_weight_scatter_in0_data),
      .out_valid(load_ln_f_weight_scatter_out0_valid),
      .out_ready(load_ln_f_weight_scatter_out0_ready),
      .out_data(load_ln_f_weight_scatter_out0_data)
  );

  // load_ln_f_bias = load(@ln_f_bias)
  // Predicted: luts 38, ffs 29, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(816), .WORDS(16), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_ln_f_bias_runs (
      .clk, .rst,
      .start(start),
      .layers(9'd1),
      .rows(logit_rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_ln_f_bias_run_valid),
      .run_ready(load_ln_f_bias_run_ready),
      .run_address(load_ln_f_bias_run_address),
      .run_words(load_ln_f_bias_run_words),
      .run_ends_row(load_ln_f_bias_run_ends_row)
  );
  // Predicted: luts 200, ffs 207, dsps 0, brams 0, urams 0
  reader #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) load_ln_f_bias (
      .clk, .rst,
      .run_valid(load_ln_f_bias_run_valid),
      .run_ready(load_ln_f_bias_run_ready),
      .run_address(load_ln_f_bias_run_address),
      .run_words(load_ln_f_bias_run_words),
      .out_valid(load_ln_f_bias_out0_valid),
      .out_ready(load_ln_f_bias_out0_ready),
      .out_data(load_ln_f_bias_out0_data),
      .request_valid(load_ln_f_bias_request_valid),
      .request_ready(load_ln_f_bias_request_ready),
      .word_valid(load_ln_f_bias_word_valid),
      .request_data(load_ln_f_bias_request_data),
      .word_data(m_axi_2_rdata)
  );

  // load_ln_f_bias_scatter = scatter
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) load_ln_f_bias_scatter_in0 (
      .clk, .rst,
      .in_valid(load_ln_f_bias_out0_valid),
      .in_ready(load_ln_f_bias_out0_ready),
      .in_data(load_ln_f_bias_out0_data),
      .out_valid(load_ln_f_bias_scatter_in0_valid),
      .out_ready(load_ln_f_bias_scatter_in0_ready),
      .out_data(load_ln_f_bias_scatter_in0_data)
  );
  // Predicted: luts 44, ffs 1, dsps 0, brams 0, urams 0
  scatter #(.WIDTH(40), .PARTS(2)) load_ln_f_bias_scatter (
      .clk, .rst,
      .in_valid(load_ln_f_bias_scatter_in0_valid),
      .in_ready(load_ln_f_bias_scatter_in0_ready),
      .in_data(load_ln_f_bias_scatter_in0_data),
      .out_valid(load_ln_f_bias_scatter_out0_valid),
      .out_ready(load_ln_f_bias_scatter_out0_ready),
      .out_data(load_ln_f_bias_scatter_out0_data)
  );

  // ln_f_add = pointwise(multiply, add)
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_f_add_in0 (
      .clk, .rst,
      .in_valid(ln_f_out0_valid),
      .in_ready(ln_f_out0_ready),
      .in_data(ln_f_out0_data),
      .out_valid(ln_f_add_in0_valid),
      .out_ready(ln_f_add_in0_ready),
      .out_data(ln_f_add_in0_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_f_add_in1 (
      .clk, .rst,
      .in_valid(load_ln_f_weight_scatter_out0_valid),
      .in_ready(load_ln_f_weight_scatter_out0_ready),
      .in_data(load_ln_f_weight_scatter_out0_data),
      .out_valid(ln_f_add_in1_valid),
      .out_ready(ln_f_add_in1_ready),
      .out_data(ln_f_add_in1_data)
  );
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) ln_f_add_in2 (
      .clk, .rst,
      .in_valid(load_ln_f_bias_scatter_out0_valid),
      .in_ready(load_ln_f_bias_scatter_out0_ready),
      .in_data(load_ln_f_bias_scatter_out0_data),
      .out_valid(ln_f_add_in2_valid),
      .out_ready(ln_f_add_in2_ready),
      .out_data(ln_f_add_in2_data)
  );
  // Predicted: luts 175, ffs 102, dsps 6, brams 0, urams 0
  elementwise #(.LANES(1), .ADDS_FIRST(0), .ACTIVATES(0), .MULTIPLIES(1), .ADDS_LAST(1), .SHORTENS(0)) ln_f_add (
      .clk, .rst,
      .in_valid({ln_f_add_in2_valid, ln_f_add_in1_valid, ln_f_add_in0_valid}),
      .in_ready({ln_f_add_in2_ready, ln_f_add_in1_ready, ln_f_add_in0_ready}),
      .in_data({ln_f_add_in2_data, ln_f_add_in1_data, ln_f_add_in0_data}),
      .out_valid(ln_f_add_out0_valid),
      .out_ready(ln_f_add_out0_ready),
      .out_data(ln_f_add_out0_data)
  );

  // head_codes = quantise
  // Predicted: luts 32, ffs 45, dsps 0, brams 0, urams 0
  link #(.WIDTH(40), .DEPTH(2), .STYLE("distributed")) head_codes_in0 (
      .clk, .rst,
      .in_valid(ln_f_add_out0_valid),
      .in_ready(ln_f_add_out0_ready),
      .in_data(ln_f_add_out0_data),
      .out_valid(head_codes_in0_valid),
      .out_ready(head_codes_in0_ready),
      .out_data(head_codes_in0_data)
  );
  // Predicted: luts 246, ffs 398, dsps 0, brams 0, urams 0
  quantise #(.LANES(1), .DEPTH(32), .STYLE("distributed")) head_codes (
      .clk, .rst,
      .in_valid(head_codes_in0_valid),
      .in_ready(head_codes_in0_ready),
      .in_data(head_codes_in0_data),
      .out_valid(head_codes_out0_valid),
      .out_ready(head_codes_out0_ready),
      .out_data(head_codes_out0_data)
  );

  // head_codes_convert = convert(buffer 32)
  // Predicted: luts 160, ffs 267, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(2), .STYLE("distributed")) head_codes_convert_in0 (
      .clk, .rst,
      .in_valid(head_codes_out0_valid),
      .in_ready(head_codes_out0_ready),
      .in_data(head_codes_out0_data),
      .out_valid(head_codes_convert_in0_valid),
      .out_ready(head_codes_convert_in0_ready),
      .out_data(head_codes_convert_in0_data)
  );
  // Predicted: luts 200, ffs 270, dsps 0, brams 0, urams 0
  converter #(.WIDTH(262), .TOKENS(1), .WRITE_LOOPS(1), .WRITE_TRIPS(32'h00000001), .WRITE_JUMPS(32'h00000000), .READ_LOOPS(1), .READ_TRIPS(32'h000000c0), .READ_JUMPS(32'h00000000), .STYLE("distributed")) head_codes_convert (
      .clk, .rst,
      .in_valid(head_codes_convert_in0_valid),
      .in_ready(head_codes_convert_in0_ready),
      .in_data(head_codes_convert_in0_data),
      .out_valid(head_codes_convert_out0_valid),
      .out_ready(head_codes_convert_out0_ready),
      .out_data(head_codes_convert_out0_data)
  );

  // load_head = load(@head)
  // Predicted: luts 38, ffs 29, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(0), .WORDS(204), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(0), .LOCAL(256'b0), .LOCAL_OFFSET(0)) load_head_runs (
      .clk, .rst,
      .start(start),
      .layers(9'd1),
      .rows(logit_rows),
      .first_row(first_slot),
      .allowed(14'h3fff),
      .run_valid(load_head_run_valid),
      .run_ready(load_head_run_ready),
      .run_address(load_head_run_address),
      .run_words(load_head_run_words),
      .run_ends_row(load_head_run_ends_row)
  );
  // Predicted: luts 215, ffs 214, dsps 0, brams 8, urams 0
  reader #(.PORT(128), .CHANNELS(4), .STORED(128), .BITS(128), .FIELDS(1), .WIDTH(512), .DEPTH(256), .STYLE("block")) load_head (
      .clk, .rst,
      .run_valid(load_head_run_valid),
      .run_ready(load_head_run_ready),
      .run_address(load_head_run_address),
      .run_words(load_head_run_words),
      .out_valid(load_head_out0_valid),
      .out_ready(load_head_out0_ready),
      .out_data(load_head_out0_data),
      .request_valid(load_head_request_valid),
      .request_ready(load_head_request_ready),
      .word_valid(load_head_word_valid),
      .request_data(load_head_request_data),
      .word_data({m_axi_3_rdata, m_axi_2_rdata, m_axi_1_rdata, m_axi_0_rdata})
  );

  // head = multiply(columns 32, bits 8, reductions inside)
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(262), .DEPTH(0), .STYLE("distributed")) head_in0 (
      .clk, .rst,
      .in_valid(head_codes_convert_out0_valid),
      .in_ready(head_codes_convert_out0_ready),
      .in_data(head_codes_convert_out0_data),
      .out_valid(head_in0_valid),
      .out_ready(head_in0_ready),
      .out_data(head_in0_data)
  );
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(512), .DEPTH(0), .STYLE("block")) head_in1 (
      .clk, .rst,
      .in_valid(load_head_out0_valid),
      .in_ready(load_head_out0_ready),
      .in_data(load_head_out0_data),
      .out_valid(head_in1_valid),
      .out_ready(head_in1_ready),
      .out_data(head_in1_data)
  );
  // Predicted: luts 2200, ffs 3700, dsps 34, brams 0, urams 0
  matmul #(.LANES(2), .BITS(8), .BLOCKS(1), .OUTER(192), .INNER(1)) head (
      .clk, .rst,
      .in_valid(head_in0_valid),
      .in_ready(head_in0_ready),
      .in_data(head_in0_data),
      .weights_valid(head_in1_valid),
      .weights_ready(head_in1_ready),
      .weights_data(head_in1_data),
      .out_valid(head_out0_valid),
      .out_ready(head_out0_ready),
      .out_data(head_out0_data)
  );

  // store_logits = store(@logits)
  // Predicted: luts 0, ffs 0, dsps 0, brams 0, urams 0
  link #(.WIDTH(80), .DEPTH(0), .STYLE("distributed")) store_logits_in0 (
      .clk, .rst,
      .in_valid(head_out0_valid),
      .in_ready(head_out0_ready),
      .in_data(head_out0_data),
      .out_valid(store_logits_in0_valid),
      .out_ready(store_logits_in0_ready),
      .out_data(store_logits_in0_data)
  );
  // Predicted: luts 61, ffs 45, dsps 0, brams 0, urams 0
  linear_runs #(.BASE(1344), .WORDS(192), .REPEATS(1), .LAYER_STRIDE(0), .ROW_STRIDE(256), .LOCAL(256'b0), .LOCAL_OFFSET(0)) store_logits_runs (
      .clk, .rst,
      .start(start),
      .layers(9'd1),
      .rows(logit_rows),
      .first_row(first_logit_row),
      .allowed(14'h3fff),
      .run_valid(store_logits_run_valid),
      .run_ready(store_logits_run_ready),
      .run_address(store_logits_run_address),
      .run_words(store_logits_run_words),
      .run_ends_row(store_logits_run_ends_row)
  );
  // Predicted: luts 214, ffs 224, dsps 0, brams 0, urams 0
  writer #(.PORT(128), .CHANNELS(1), .STORED(64), .BITS(40), .FIELDS(2), .WIDTH(80), .DEPTH(32), .STYLE("distributed")) store_logits (
      .clk, .rst,
      .run_valid(store_logits_run_valid),
      .run_ready(store_logits_run_ready),
      .run_address(store_logits_run_address),
      .run_words(store_logits_run_words),
      .run_ends_row(store_logits_run_ends_row),
      .in_valid(store_logits_in0_valid),
      .in_ready(store_logits_in0_ready),
      .in_data(store_logits_in0_data),
      .request_valid(store_logits_request_valid),
      .request_ready(store_logits_request_ready),
      .word_valid(store_logits_word_valid),
      .request_data(store_logits_request_data),
      .start(start),
      .finished(store_logits_finished),
      .word_ready(store_logits_word_ready),
      .answered(store_logits_answered),
      .word_data(store_logits_word_data)
  );

  // Channel 0
  // Predicted: luts 175, ffs 40, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(7)) read_port_0 (
      .clk, .rst,
      .arvalid(m_axi_0_arvalid),
      .arready(m_axi_0_arready),
      .araddr(m_axi_0_araddr),
      .arlen(m_axi_0_arlen),
      .arid(m_axi_0_arid),
      .arsize(m_axi_0_arsize),
      .arburst(m_axi_0_arburst),
      .rvalid(m_axi_0_rvalid),
      .rready(m_axi_0_rready),
      .rid(m_axi_0_rid),
      .rresp(m_axi_0_rresp),
      .request_valid({load_head_request_valid[0+:1], load_c_attn_request_valid[0+:1], load_c_proj_request_valid[0+:1], load_c_fc_request_valid[0+:1], load_c_proj_2_request_valid[0+:1], load_c_fc_bias_request_valid, load_values_request_valid[0+:1]}),
      .request_ready({load_head_request_ready[0+:1], load_c_attn_request_ready[0+:1], load_c_proj_request_ready[0+:1], load_c_fc_request_ready[0+:1], load_c_proj_2_request_ready[0+:1], load_c_fc_bias_request_ready, load_values_request_ready[0+:1]}),
      .word_valid({load_head_word_valid[0+:1], load_c_attn_word_valid[0+:1], load_c_proj_word_valid[0+:1], load_c_fc_word_valid[0+:1], load_c_proj_2_word_valid[0+:1], load_c_fc_bias_word_valid, load_values_word_valid[0+:1]}),
      .request_data({load_head_request_data, load_c_attn_request_data, load_c_proj_request_data, load_c_fc_request_data, load_c_proj_2_request_data, load_c_fc_bias_request_data, load_values_request_data}),
      .base(bases[0+:52]),
      .fault(read_port_0_fault)
  );
  // Predicted: luts 40, ffs 42, dsps 0, brams 0, urams 0
  write_port #(.PORT(128), .CLIENTS(1)) write_port_0 (
      .clk, .rst,
      .awvalid(m_axi_0_awvalid),
      .awready(m_axi_0_awready),
      .awaddr(m_axi_0_awaddr),
      .awlen(m_axi_0_awlen),
      .awid(m_axi_0_awid),
      .awsize(m_axi_0_awsize),
      .awburst(m_axi_0_awburst),
      .wvalid(m_axi_0_wvalid),
      .wready(m_axi_0_wready),
      .wlast(m_axi_0_wlast),
      .wdata(m_axi_0_wdata),
      .wstrb(m_axi_0_wstrb),
      .bvalid(m_axi_0_bvalid),
      .bready(m_axi_0_bready),
      .bid(m_axi_0_bid),
      .bresp(m_axi_0_bresp),
      .request_valid(store_values_request_valid[0+:1]),
      .request_ready(store_values_request_ready[0+:1]),
      .word_valid(store_values_word_valid[0+:1]),
      .request_data(store_values_request_data),
      .word_ready(store_values_word_ready[0+:1]),
      .answered(store_values_answered[0+:1]),
      .word_data(store_values_word_data[0+:128]),
      .base(bases[0+:52]),
      .fault(write_port_0_fault)
  );

  // Channel 1
  // Predicted: luts 300, ffs 41, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(12)) read_port_1 (
      .clk, .rst,
      .arvalid(m_axi_1_arvalid),
      .arready(m_axi_1_arready),
      .araddr(m_axi_1_araddr),
      .arlen(m_axi_1_arlen),
      .arid(m_axi_1_arid),
      .arsize(m_axi_1_arsize),
      .arburst(m_axi_1_arburst),
      .rvalid(m_axi_1_rvalid),
      .rready(m_axi_1_rready),
      .rid(m_axi_1_rid),
      .rresp(m_axi_1_rresp),
      .request_valid({load_head_request_valid[1+:1], load_c_attn_request_valid[1+:1], load_c_proj_request_valid[1+:1], load_c_fc_request_valid[1+:1], load_c_proj_2_request_valid[1+:1], load_ln_1_weight_request_valid, load_c_attn_bias_2_request_valid, load_ln_2_weight_request_valid, load_ln_f_weight_request_valid, load_values_request_valid[1+:1], load_residual_request_valid, load_residual_2_request_valid}),
      .request_ready({load_head_request_ready[1+:1], load_c_attn_request_ready[1+:1], load_c_proj_request_ready[1+:1], load_c_fc_request_ready[1+:1], load_c_proj_2_request_ready[1+:1], load_ln_1_weight_request_ready, load_c_attn_bias_2_request_ready, load_ln_2_weight_request_ready, load_ln_f_weight_request_ready, load_values_request_ready[1+:1], load_residual_request_ready, load_residual_2_request_ready}),
      .word_valid({load_head_word_valid[1+:1], load_c_attn_word_valid[1+:1], load_c_proj_word_valid[1+:1], load_c_fc_word_valid[1+:1], load_c_proj_2_word_valid[1+:1], load_ln_1_weight_word_valid, load_c_attn_bias_2_word_valid, load_ln_2_weight_word_valid, load_ln_f_weight_word_valid, load_values_word_valid[1+:1], load_residual_word_valid, load_residual_2_word_valid}),
      .request_data({load_head_request_data, load_c_attn_request_data, load_c_proj_request_data, load_c_fc_request_data, load_c_proj_2_request_data, load_ln_1_weight_request_data, load_c_attn_bias_2_request_data, load_ln_2_weight_request_data, load_ln_f_weight_request_data, load_values_request_data, load_residual_request_data, load_residual_2_request_data}),
      .base(bases[52+:52]),
      .fault(read_port_1_fault)
  );
  // Predicted: luts 210, ffs 44, dsps 0, brams 0, urams 0
  write_port #(.PORT(128), .CLIENTS(2)) write_port_1 (
      .clk, .rst,
      .awvalid(m_axi_1_awvalid),
      .awready(m_axi_1_awready),
      .awaddr(m_axi_1_awaddr),
      .awlen(m_axi_1_awlen),
      .awid(m_axi_1_awid),
      .awsize(m_axi_1_awsize),
      .awburst(m_axi_1_awburst),
      .wvalid(m_axi_1_wvalid),
      .wready(m_axi_1_wready),
      .wlast(m_axi_1_wlast),
      .wdata(m_axi_1_wdata),
      .wstrb(m_axi_1_wstrb),
      .bvalid(m_axi_1_bvalid),
      .bready(m_axi_1_bready),
      .bid(m_axi_1_bid),
      .bresp(m_axi_1_bresp),
      .request_valid({store_values_request_valid[1+:1], store_residual_request_valid}),
      .request_ready({store_values_request_ready[1+:1], store_residual_request_ready}),
      .word_valid({store_values_word_valid[1+:1], store_residual_word_valid}),
      .request_data({store_values_request_data, store_residual_request_data}),
      .word_ready({store_values_word_ready[1+:1], store_residual_word_ready}),
      .answered({store_values_answered[1+:1], store_residual_answered}),
      .word_data({store_values_word_data[128+:128], store_residual_word_data}),
      .base(bases[52+:52]),
      .fault(write_port_1_fault)
  );

  // Channel 2
  // Predicted: luts 250, ffs 41, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(10)) read_port_2 (
      .clk, .rst,
      .arvalid(m_axi_2_arvalid),
      .arready(m_axi_2_arready),
      .araddr(m_axi_2_araddr),
      .arlen(m_axi_2_arlen),
      .arid(m_axi_2_arid),
      .arsize(m_axi_2_arsize),
      .arburst(m_axi_2_arburst),
      .rvalid(m_axi_2_rvalid),
      .rready(m_axi_2_rready),
      .rid(m_axi_2_rid),
      .rresp(m_axi_2_rresp),
      .request_valid({load_head_request_valid[2+:1], load_c_attn_request_valid[2+:1], load_c_proj_request_valid[2+:1], load_c_fc_request_valid[2+:1], load_c_proj_2_request_valid[2+:1], load_ln_1_bias_request_valid, load_c_attn_bias_3_request_valid, load_ln_2_bias_request_valid, load_ln_f_bias_request_valid, load_keys_request_valid[0+:1]}),
      .request_ready({load_head_request_ready[2+:1], load_c_attn_request_ready[2+:1], load_c_proj_request_ready[2+:1], load_c_fc_request_ready[2+:1], load_c_proj_2_request_ready[2+:1], load_ln_1_bias_request_ready, load_c_attn_bias_3_request_ready, load_ln_2_bias_request_ready, load_ln_f_bias_request_ready, load_keys_request_ready[0+:1]}),
      .word_valid({load_head_word_valid[2+:1], load_c_attn_word_valid[2+:1], load_c_proj_word_valid[2+:1], load_c_fc_word_valid[2+:1], load_c_proj_2_word_valid[2+:1], load_ln_1_bias_word_valid, load_c_attn_bias_3_word_valid, load_ln_2_bias_word_valid, load_ln_f_bias_word_valid, load_keys_word_valid[0+:1]}),
      .request_data({load_head_request_data, load_c_attn_request_data, load_c_proj_request_data, load_c_fc_request_data, load_c_proj_2_request_data, load_ln_1_bias_request_data, load_c_attn_bias_3_request_data, load_ln_2_bias_request_data, load_ln_f_bias_request_data, load_keys_request_data}),
      .base(bases[104+:52]),
      .fault(read_port_2_fault)
  );
  // Predicted: luts 40, ffs 42, dsps 0, brams 0, urams 0
  write_port #(.PORT(128), .CLIENTS(1)) write_port_2 (
      .clk, .rst,
      .awvalid(m_axi_2_awvalid),
      .awready(m_axi_2_awready),
      .awaddr(m_axi_2_awaddr),
      .awlen(m_axi_2_awlen),
      .awid(m_axi_2_awid),
      .awsize(m_axi_2_awsize),
      .awburst(m_axi_2_awburst),
      .wvalid(m_axi_2_wvalid),
      .wready(m_axi_2_wready),
      .wlast(m_axi_2_wlast),
      .wdata(m_axi_2_wdata),
      .wstrb(m_axi_2_wstrb),
      .bvalid(m_axi_2_bvalid),
      .bready(m_axi_2_bready),
      .bid(m_axi_2_bid),
      .bresp(m_axi_2_bresp),
      .request_valid(store_keys_request_valid[0+:1]),
      .request_ready(store_keys_request_ready[0+:1]),
      .word_valid(store_keys_word_valid[0+:1]),
      .request_data(store_keys_request_data),
      .word_ready(store_keys_word_ready[0+:1]),
      .answered(store_keys_answered[0+:1]),
      .word_data(store_keys_word_data[0+:128]),
      .base(bases[104+:52]),
      .fault(write_port_2_fault)
  );

  // Channel 3
  // Predicted: luts 225, ffs 41, dsps 0, brams 0, urams 0
  read_port #(.PORT(128), .CLIENTS(9)) read_port_3 (
      .clk, .rst,
      .arvalid(m_axi_3_arvalid),
      .arready(m_axi_3_arready),
      .araddr(m_axi_3_araddr),
      .arlen(m_axi_3_arlen),
      .arid(m_axi_3_arid),
      .arsize(m_axi_3_arsize),
      .arburst(m_axi_3_arburst),
      .rvalid(m_axi_3_rvalid),
      .rready(m_axi_3_rready),
      .rid(m_axi_3_rid),
      .rresp(m_axi_3_rresp),
      .request_valid({load_head_request_valid[3+:1], load_c_attn_request_valid[3+:1], load_c_proj_request_valid[3+:1], load_c_fc_request_valid[3+:1], load_c_proj_2_request_valid[3+:1], load_c_attn_bias_request_valid, load_c_proj_bias_request_valid, load_c_proj_bias_2_request_valid, load_keys_request_valid[1+:1]}),
      .request_ready({load_head_request_ready[3+:1], load_c_attn_request_ready[3+:1], load_c_proj_request_ready[3+:1], load_c_fc_request_ready[3+:1], load_c_proj_2_request_ready[3+:1], load_c_attn_bias_request_ready, load_c_proj_bias_request_ready, load_c_proj_bias_2_request_ready, load_keys_request_ready[1+:1]}),
      .word_valid({load_head_word_valid[3+:1], load_c_attn_word_valid[3+:1], load_c_proj_word_valid[3+:1], load_c_fc_word_valid[3+:1], load_c_proj_2_word_valid[3+:1], load_c_attn_bias_word_valid, load_c_proj_bias_word_valid, load_c_proj_bias_2_word_valid, load_keys_word_valid[1+:1]}),
      .request_data({load_head_request_data, load_c_attn_request_data, load_c_proj_request_data, load_c_fc_request_data, load_c_proj_2_request_data, load_c_attn_bias_request_data, load_c_proj_bias_request_data, load_c_proj_bias_2_request_data, load_keys_request_data}),
      .base(bases[156+:52]),
      .fault(read_port_3_fault)
  );
  // Predicted: luts 210, ffs 44, dsps 0, brams 0, urams 0
  write_port #(.PORT(128), .CLIENTS(2)) write_port_3 (
      .clk, .rst,
      .awvalid(m_axi_3_awvalid),
      .awready(m_axi_3_awready),
      .awaddr(m_axi_3_awaddr),
      .awlen(m_axi_3_awlen),
      .awid(m_axi_3_awid),
      .awsize(m_axi_3_awsize),
      .awburst(m_axi_3_awburst),
      .wvalid(m_axi_3_wvalid),
      .wready(m_axi_3_wready),
      .wlast(m_axi_3_wlast),
      .wdata(m_axi_3_wdata),
      .wstrb(m_axi_3_wstrb),
      .bvalid(m_axi_3_bvalid),
      .bready(m_axi_3_bready),
      .bid(m_axi_3_bid),
      .bresp(m_axi_3_bresp),
      .request_valid({store_keys_request_valid[1+:1], store_logits_request_valid}),
      .request_ready({store_keys_request_ready[1+:1], store_logits_request_ready}),
      .word_valid({store_keys_word_valid[1+:1], store_logits_word_valid}),
      .request_data({store_keys_request_data, store_logits_request_data}),
      .word_ready({store_keys_word_ready[1+:1], store_logits_word_ready}),
      .answered({store_keys_answered[1+:1], store_logits_answered}),
      .word_data({store_keys_word_data[128+:128], store_logits_word_data}),
      .base(bases[156+:52]),
      .fault(write_port_3_fault)
  );

  // Control
  // Predicted: luts 161, ffs 408, dsps 1, brams 0, urams 0
  control #(.CHANNELS(4), .IDENTITY(1943835910)) registers (
      .clk, .rst,
      .bases(bases),
      .fault(|{write_port_3_fault, read_port_3_fault, write_port_2_fault, read_port_2_fault, write_port_1_fault, read_port_1_fault, write_port_0_fault, read_port_0_fault}),
      .block_finished(store_residual_finished),
      .head_finished(store_logits_finished),
      .start(start),
      .layers(layers),
      .rows(rows),
      .logit_rows(logit_rows),
      .first_slot(first_slot),
      .first_logit_row(first_logit_row),
      .table_write(table_write),
      .table_address(table_address),
      .table_data(table_data),
      .block_allowed(block_allowed),
      .head_allowed(head_allowed),
      .awvalid(s_axi_control_awvalid),
      .awready(s_axi_control_awready),
      .awaddr(s_axi_control_awaddr),
      .wvalid(s_axi_control_wvalid),
      .wready(s_axi_control_wready),
      .wdata(s_axi_control_wdata),
      .bvalid(s_axi_control_bvalid),
      .bready(s_axi_control_bready),
      .bresp(s_axi_control_bresp),
      .arvalid(s_axi_control_arvalid),
      .arready(s_axi_control_arready),
      .araddr(s_axi_control_araddr),
      .rvalid(s_axi_control_rvalid),
      .rready(s_axi_control_rready),
      .rdata(s_axi_control_rdata),
      .rresp(s_axi_control_rresp)
  );
endmodule
