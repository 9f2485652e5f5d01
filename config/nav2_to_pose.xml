<!-- Plans each second and follows the path, with up to six retries. Nav2's own tree needs the controller server's
     local costmap, and recovers by spinning on the spot, which a car cannot do. -->
<root BTCPP_format="4" main_tree_to_execute="SplineFollowerToPose">
  <BehaviorTree ID="SplineFollowerToPose">
    <RecoveryNode number_of_retries="6">
      <PipelineSequence>
        <RateController hz="1.0">
          <ComputePathToPose goal="{goal}" path="{path}" planner_id="GridBased"/>
        </RateController>
        <FollowPath path="{path}"/>
      </PipelineSequence>
      <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
    </RecoveryNode>
  </BehaviorTree>
</root>
