/* Takes a DXIL container through each function of the C API, and prints it as SPIR-V assembly. */

#include <stdio.h>
#include <stdlib.h>

#include "spvdx.h"

/* Prints a result's errors and warnings, and ends the program if the call failed. */
static spvdx_result *checked(spvdx_result *result) {
  const spvdx_status status = spvdx_result_status(result);
  fputs(spvdx_result_messages(result), stderr);
  if (status != SPVDX_SUCCESS) {
    spvdx_result_free(result);
    exit((int)status);
  }
  return result;
}

int main(void) {
  static uint8_t container[1 << 24];
  const size_t size = fread(container, 1, sizeof container, stdin);
  if (!feof(stdin)) {
    fputs("error: standard input is unreadable, or over 16 MiB\n", stderr);
    return (int)SPVDX_USAGE;
  }

  spvdx_result *dxil = checked(spvdx_sign(container, size));

  const char *const to_spirv[] = {"--to=spirv", "--shift=t=100", NULL};
  spvdx_result *spirv = checked(spvdx_translate(spvdx_result_output(dxil), spvdx_result_output_size(dxil), to_spirv));
  const uint8_t *module = spvdx_result_output(spirv);
  const size_t module_size = spvdx_result_output_size(spirv);

  const char *const for_vulkan[] = {"--target-env=vulkan1.3", NULL};
  spvdx_result *verdict = checked(spvdx_validate(module, module_size, for_vulkan));
  spvdx_result *text = checked(spvdx_disassemble(module, module_size, NULL));

  printf("%s\n%s\n%s", spvdx_result_json(verdict), spvdx_result_json(spirv), (const char *)spvdx_result_output(text));
  spvdx_result_free(text);
  spvdx_result_free(verdict);
  spvdx_result_free(spirv);
  spvdx_result_free(dxil);
  return EXIT_SUCCESS;
}
